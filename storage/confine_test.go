package storage

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

func TestConfinedToDataAndRoots(t *testing.T) {
	top := t.TempDir()
	for _, folder := range []string{"data", "allowed", "allowed-not", "other/inner", "data/mixed"} {
		path := filepath.Join(top, folder)
		if err := errors.Join(os.MkdirAll(path, 0o700), os.WriteFile(path+"/t.parquet", []byte("opened, this is an error of its own"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Symlink(top+"/other/inner", top+"/data/out"), os.Symlink(top+"/allowed", top+"/data/across"),
		os.Symlink(top+"/other/inner/t.parquet", top+"/data/mixed/u.parquet")); err != nil {
		t.Fatal(err)
	}
	directory := NewConfinedDirectory(top+"/data", top+"/allowed")
	condition := func(d *Directory, path string) string {
		_, err := d.Path("parquet", top+"/"+path)
		return sqlerr.From(err).Condition
	}
	for _, path := range []string{"data/t.parquet", "allowed/*.parquet", "data/across/t.parquet", "data/../allowed", "allowed/absent/t.parquet"} {
		if got, want := condition(directory, path), condition(NewDirectory(""), path); got != want {
			t.Errorf("%s gives %s, but %s without confinement", path, got, want)
		}
	}
	for _, path := range []string{
		"allowed-not/t.parquet", "allowed/../other/inner", "data/out/t.parquet", "data/out/absent", "data/out/../t.parquet", "data/o*/t.parquet", "*/t.parquet",
		"data", "data/mixed",
	} {
		if got := condition(directory, path); got != "PATH_NOT_ALLOWED" {
			t.Errorf("%s gives %s", path, got)
		}
	}
}
