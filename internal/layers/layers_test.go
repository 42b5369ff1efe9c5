package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/spillway-sql/spillway"

// layers lists the top-level folders; the empty one is the root package. Each
// may import only itself and those after it.
var layers = []string{
	"chaos", "sqltest", "examples", "cmd", "", "coordinator", "worker", "webui", "scheduler", "udf", "operators", "shuffle", "optimizer",
	"sql", "storage", "plan", "catalog", "rpc", "expr", "spill", "vector", "memory", "internal",
}

func layerOf(t *testing.T, pkg string) int {
	folder, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(pkg, module), "/"), "/")
	layer := slices.Index(layers, folder)
	if layer < 0 {
		t.Fatalf("%s is in no layer", pkg)
	}
	return layer
}

// The test reads the sources itself, so that go test notices when they change.
func TestImportsPointDown(t *testing.T) {
	const root = "../.."
	checked := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		switch {
		case name == "bench" || name == ".git":
			return fs.SkipDir
		case err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, `"`); strings.HasPrefix(imported, module) {
				if checked++; layerOf(t, imported) < layerOf(t, path.Join(module, path.Dir(name))) {
					t.Errorf("%s imports %s, which lies above it", name, imported)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Errorf("found %d imports: %v", checked, err)
	}
}
