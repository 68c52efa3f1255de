package evolution

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/internal/corpus"
)

var (
	corpusDir = flag.String("corpus", "", "the `directory` of archives of real specs, from the module's root")
	archives  = flag.String("archives", "plant", "the `names` of the archives whose specs are edited")

	specs = []string{"specs/message-logs/swagger.yaml", "specs/abb-km/openapi.yaml", "golden/unions/openapi.yaml", "golden/patch-bodies/openapi.yaml"}
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := os.Chdir("../../.."); err != nil {
		log.Fatal(err)
	}
	for name := range strings.FieldsSeq(*archives) {
		specs = append(specs, unpack(name)...)
	}
	m.Run()
}

// unpack returns the specs of an archive, and none without a corpus.
func unpack(archive string) (files []string) {
	if *corpusDir == "" {
		return nil
	}
	all, err := corpus.Unpack(*corpusDir, archive)
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range all {
		files = append(files, d.File)
	}
	return files
}

func TestSelectedOperationsGetOnlyTheTypesThatTheyReach(t *testing.T) {
	selections := map[string][]string{specs[1]: {"getTag", "listSamples"}}
	for _, name := range unpack("large") {
		if filepath.Base(name) == "github.json" {
			selections[name] = strings.Fields(`issues/list-for-repo issues/get issues/create issues/update issues/list-comments
				issues/create-comment repos/get pulls/list users/get-authenticated rate-limit/get`)
		}
	}
	for name, operations := range selections {
		c := newClient(t)
		spec, _ := filepath.Abs(name)
		text := "spec: " + spec + "\nout: api\ninclude: {operations: [" + strings.Join(operations, ", ") + "]}\n"
		if err := os.WriteFile(filepath.Join(c.dir, "sturdy.yaml"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		configs, diagnostics := generator.LoadConfig(filepath.Join(c.dir, "sturdy.yaml"))
		if configs == nil {
			t.Fatal(diagnostics)
		}
		result, diagnostics := generator.Generate(configs[0])
		if result == nil || len(result.Client.Operations) != len(operations) {
			t.Fatalf("%s: want %d operations: %v", name, len(operations), diagnostics)
		}
		c.compile(result)
		if unused := unusedTypes(result.Lock); unused != nil {
			t.Errorf("%s: no operation reaches %v", name, unused)
		}
		t.Logf("%s: %d operations, %d types", name, len(operations), len(result.Client.Types))
	}
}

// unusedTypes returns the types that no method's signature, errors or headers lead to.
func unusedTypes(lock *naming.Lock) (unused []string) {
	uses := map[string][]string{}
	for _, e := range lock.Entries {
		owner, _, _ := strings.Cut(e.Name, ".")
		text := e.Type
		switch {
		case e.Kind == naming.Method:
			owner, text = "", text+" "+strings.Join(e.Facts, " ")
		case e.Type == "headers":
			owner, text = "", e.Name
		}
		uses[owner] = append(uses[owner], strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("*[](), =", r) })...)
	}
	reached := []string{""}
	for i := 0; i < len(reached); i++ {
		for _, name := range uses[reached[i]] {
			if !slices.Contains(reached, name) {
				reached = append(reached, name)
			}
		}
	}
	for _, e := range lock.Entries {
		if e.Kind == naming.Type && !slices.Contains(reached, e.Name) {
			unused = append(unused, e.Name)
		}
	}
	return unused
}
