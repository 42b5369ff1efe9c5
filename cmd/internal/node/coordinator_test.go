package node

import (
	"errors"
	"os"
	"testing"

	"github.com/spillway-sql/spillway/storage"
)

func TestSecretsMustLieOutOfClientsReach(t *testing.T) {
	top := t.TempDir()
	if err := errors.Join(os.MkdirAll(top+"/data/.secrets", 0o700), os.Symlink(top+"/data/.secrets", top+"/link")); err != nil {
		t.Fatal(err)
	}
	for folder, refused := range map[string]bool{"data": true, "data/.secrets": true, "data/new": true, "link": true, "data-home": false, "": false} {
		if err := checkOutOfReach(storage.NewConfinedDirectory(top+"/data"), top+"/"+folder); (err != nil) != refused {
			t.Errorf("%q gives %v", folder, err)
		}
	}
}
