package generator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/extension"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/overlay"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/typecheck"
)

// goldenSpecs returns the golden specs that are valid JSON or YAML.
func goldenSpecs(t *testing.F) (specs []*tree.Node) {
	names, _ := filepath.Glob("../golden/*/openapi.*")
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if root := tree.Parse(name, data, &diag.List{}); root.Is(tree.Map) {
			specs = append(specs, root)
		}
	}
	return specs
}

// FuzzAnyConfigurationGivesAClientThatCompilesOrAnError edits a golden spec, and then adds one
// setting or overlay action after another. It keeps those that are accepted, so that they combine.
func FuzzAnyConfigurationGivesAClientThatCompilesOrAnError(f *testing.F) {
	specs, imports := goldenSpecs(f), typecheck.Importer()
	if _, err := imports.Import("context"); err != nil { // it runs the go command, which needs this directory
		f.Fatal(err)
	}
	for i := 0; i < len(specs); i += 4 {
		f.Add(uint8(i), []byte{}, uint64(i))
	}
	f.Fuzz(func(t *testing.T, index uint8, edits []byte, seed uint64) {
		root := withEdits(specs[int(index)%len(specs)], edits)
		inTempDir(t, fileSet{"api.json": root.JSON()})
		c := &configurer{Rand: rand.New(rand.NewPCG(seed, 0)), spec: root, settings: object{"spec": "api.json", "out": "api"}}
		defer func() {
			t.Logf("spec: %s\nlast configuration: %s\nlast overlay: %s", root.JSON(), c.lastConfig, c.lastOverlay)
		}()
		if c.configure(t, 12) {
			typeCheck(t, c.result, imports)
		}
	})
}

type object = map[string]any

// configurer draws settings whose keys and values come from the spec and from the last client.
type configurer struct {
	*rand.Rand
	spec     *tree.Node
	settings object
	actions  []object
	result   *Result
	// These are the files of the last attempt, whether or not it was accepted.
	lastConfig, lastOverlay []byte
}

// configure tries a number of random settings. It returns false if the spec itself is rejected.
func (c *configurer) configure(t *testing.T, attempts int) bool {
	if !c.try(t, c.settings, nil) {
		return false
	}
	if c.IntN(2) == 0 { // later runs then have a lock
		lock := c.result.Lock.Bytes()
		if err := cmp.Or(os.Mkdir("api", 0o700), os.WriteFile(filepath.Join("api", naming.LockFile), lock, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for range attempts {
		if c.IntN(6) == 0 {
			c.try(t, c.settings, append(slices.Clip(c.actions), c.action()))
		} else {
			c.try(t, merged(c.settings, c.setting()), c.actions)
		}
	}
	return true
}

func (c *configurer) try(t *testing.T, settings object, actions []object) bool {
	if actions != nil {
		settings = merged(settings, object{"overlays": "overlay.json"})
	}
	c.lastConfig, _ = json.Marshal(settings)
	c.lastOverlay, _ = json.Marshal(object{"overlay": "1.1.0", "actions": actions})
	if err := cmp.Or(os.WriteFile(ConfigFile, c.lastConfig, 0o600), os.WriteFile("overlay.json", c.lastOverlay, 0o600)); err != nil {
		t.Fatal(err)
	}
	result, diagnostics := generateFromConfigFile()
	if result != nil {
		c.settings, c.actions, c.result = settings, actions, result
		return true
	}
	for _, d := range diagnostics {
		// An error in the client's directory means that the generated code could not be formatted.
		if d.File == "" || d.File == "api" || strings.HasPrefix(d.Message, "cannot read the spec") {
			t.Fatal(d)
		}
	}
	if !slices.ContainsFunc(diagnostics, func(d *Diagnostic) bool { return d.Severity == diag.Error }) {
		t.Fatal("rejected without an error")
	}
	return false
}

func merged(base, more object) object {
	out := maps.Clone(base)
	for key, value := range more {
		old, _ := out[key].(object)
		if added, ok := value.(object); ok && old != nil && key != "paging" {
			value = merged(old, added)
		}
		out[key] = value
	}
	return out
}

func pick[T any](r *rand.Rand, from ...T) (chosen T) {
	if len(from) > 0 {
		chosen = from[r.IntN(len(from))]
	}
	return chosen
}

var (
	fuzzTypes = strings.Fields(`string bool int int8 uint8 uint64 float32 []byte wire.Value wire.Decimal wire.Date time.Time time.Duration
		net.IP net.IPNet net/netip.Addr math/big.Int encoding/json.RawMessage encoding/json.Number ` +
		model.WirePackage + ".Value " + model.WirePackage + ".Extra " + model.WirePackage + ".File")
	fuzzNames = strings.Fields(`A B Extra Unknown Rest Body Client New Close Known String Error MarshalJSON MarshalText IsZero StatusCode Ä`)
)

func (c *configurer) setting() object {
	entry, op := pick(c.Rand, c.result.Lock.Entries...), pick(c.Rand, c.result.Client.Operations...)
	if op == nil {
		op = &model.Operation{Params: &model.Decl{}}
	}
	selector := pick(c.Rand, op.Key, op.Key, cmp.Or(op.ID, op.Key), op.Method+" *")
	switch c.IntN(12) {
	case 0, 1, 2:
		return object{"types": object{entry.Place + pick(c.Rand, "", "", "", "[]", "{}"): pick(c.Rand, fuzzTypes...)}}
	case 3, 4:
		name := pick(c.Rand, pick(c.Rand, fuzzNames...), pick(c.Rand, c.result.Lock.Entries...).Name)
		return object{"names": object{pick(c.Rand, "", string(entry.Kind)+" ") + entry.Place: name}}
	case 5, 6:
		owner, _, _ := strings.Cut(entry.Name, ".")
		return object{"relax": object{pick(c.Rand, entry.Name, entry.Name, owner+".Extra", owner+".Rest"): pick(c.Rand, "raw", "optional")}}
	case 7, 8, 9:
		return object{"operations": object{selector: object{"paging": c.paging(op)}}}
	case 10:
		behaviour := pick(c.Rand, object{"error-field": c.field(op.Result)}, object{"classify": []object{c.rule(op)}})
		return pick(c.Rand, behaviour, object{"operations": object{selector: behaviour}})
	}
	// The remaining settings, and values of the wrong type anywhere.
	junk := json.RawMessage(pick(c.Rand, editValues...))
	return pick(c.Rand,
		object{pick(c.Rand, "include", "exclude"): pick(c.Rand, object{"operations": selector}, object{"tags": op.Tag})},
		object{"operations": object{selector: object{pick(c.Rand, "health-check", "idempotent"): true}}},
		object{"operations": object{selector: object{pick(c.Rand, "paging", "classify", "error-field", "idempotent"): junk}}},
		object{"connection": object{pick(c.Rand, "MaxConcurrentRequests", "MaxRetries", "RequestTimeoutMs"): pick[any](c.Rand, 1, junk)}},
		object{pick(c.Rand, "types", "names", "relax", "classify", "error-field", "connection", "map-refs", "include"): junk},
	)
}

// field returns the path of a field of t, or one that the spec does not declare.
func (c *configurer) field(t *model.Type) any {
	declared := pick(c.Rand, extension.KnownPaths(t)...)
	if declared != "" && c.IntN(5) > 0 {
		return declared
	}
	return pick[any](c.Rand, "id", "addr", "wall", "**", "*.0", declared+".x", []string{declared, "ext"}, json.RawMessage(pick(c.Rand, editValues...)))
}

func (c *configurer) input(op *model.Operation) string {
	var names []string
	for _, f := range op.Params.Fields {
		name := f.WireName
		if f.Input.In == model.InBody {
			name = "body"
		}
		names = append(names, name)
		for _, nested := range extension.KnownPaths(f.Type) {
			names = append(names, name+"."+nested)
		}
	}
	return pick(c.Rand, names...)
}

func (c *configurer) paging(op *model.Operation) object {
	rule, item := object{"undeclared": true}, op.Result.Item()
	for _, path := range extension.KnownPaths(op.Result) {
		if list := op.Result.At(strings.Split(path, ".")...).Item(); list != nil && (item == nil || c.IntN(2) == 0) {
			rule["items"], item = path, list
		}
	}
	param, next, last := c.input(op), pick(c.Rand, c.field(op.Result), c.field(op.Result), "header.X-Next"), c.field(item)
	fallback := object{"style": pick(c.Rand, "offset", "page"), "param": c.input(op)}
	maps.Copy(rule, pick(c.Rand,
		object{"style": "link", "next": next}, object{"style": pick(c.Rand, "link-header", "odata"), "fallback": fallback},
		object{"style": "cursor", "param": param, "next": next, "alone": c.IntN(2) == 0}, object{"style": "cursor", "param": param, "last": last},
		object{"style": pick(c.Rand, "offset", "page"), "param": param, "first": pick(c.Rand, 0, 1, -1, 1<<31-1)},
		object{"style": "time", "param": param, "last": last, "exclusive": c.IntN(2) == 0},
	))
	if key := pick(c.Rand, "more", "done", "total", "pages", "limit", "", ""); key == "limit" {
		rule[key] = c.input(op)
	} else if key != "" {
		rule[key] = c.field(op.Result)
	}
	return rule
}

func (c *configurer) rule(op *model.Operation) object {
	return merged(object{"as": pick(c.Rand, slices.Sorted(maps.Keys(model.Outcomes))...), "status": pick[any](c.Rand, 200, "2XX", []any{204, "5xx"})},
		pick(c.Rand, object{}, object{"header": "X-Next"}, object{"field": c.field(op.Result)}, object{"field": c.field(op.Result), "not-equals": 1e99}))
}

func (c *configurer) action() object {
	nodes, pointers := mappings(c.spec, "#")
	query := func(pointer string) string {
		var text strings.Builder
		text.WriteString("$")
		for _, token := range strings.Split(pointer, "/")[1:] {
			// A number may be an index or a key.
			if literal := overlay.Literal(strings.ReplaceAll(token, "~1", "/")); token != "" && strings.Trim(token, "0123456789") == "" {
				text.WriteString("[" + literal + "," + token + "]")
			} else {
				text.WriteString("[" + literal + "]")
			}
		}
		return text.String()
	}
	target := query(pick(c.Rand, pointers...)) + pick(c.Rand, "", "", "", "", ".*", "..*", "..[?@.type]",
		"..[?@['$ref'] == '"+pick(c.Rand, "#", "a")+"' || @.required > 0 || @ == null]", "..[?length(@) < 2 || search(@.type, 'o')]",
		"..[?match(@['$ref'], '#.*') || match(@, @.type) || count(@.*) == value(@..minItems)]", "..['$ref']", "..[-1:0:-1]")
	value := pick[any](c.Rand, json.RawMessage(pick(c.Rand, editValues...)), pick(c.Rand, nodes...).Plain(), object{"$ref": pick(c.Rand, pointers...)})
	return merged(object{"target": target}, pick(c.Rand,
		object{"remove": true}, object{"copy": query(pick(c.Rand, pointers...))}, object{"update": value},
		object{"update": object{pick(c.Rand, editKeys...): value}}, object{"update": object{pick(c.Rand, editKeys...): value}},
	))
}

// FuzzInitGetsPastBrokenReferences puts a broken reference into mappings of an edited golden spec.
func FuzzInitGetsPastBrokenReferences(f *testing.F) {
	specs := goldenSpecs(f)
	for i := range specs {
		f.Add(uint8(i), []byte{}, uint64(i))
	}
	f.Fuzz(func(t *testing.T, index uint8, edits []byte, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		root := withEdits(specs[int(index)%len(specs)], edits).DeepCopy()
		files := fileSet{"other.json": root.JSON()}
		nodes, pointers := mappings(root, "#")
		for range 1 + random.IntN(8) {
			n, pointer := pick(random, nodes...), pick(random, pointers...)
			ref := pick(random, strings.ToUpper(pointer), pointer+"x", "#/definitions/"+filepath.Base(pointer), "gone.json", "Other.json"+pointer, pointer)
			n.Set("$ref", pick(random, n.NewString(ref), n.NewString(ref), tree.Parse("", []byte("{a: null}"), &diag.List{}).Get("a")))
		}
		files["api.json"] = root.JSON()
		inTempDir(t, files)
		scaffold, diagnostics := Init(Config{Spec: "api.json"}, false)
		if scaffold == nil {
			// Init may meet other mistakes, but no broken reference may remain, and its own overlay must apply.
			text := fmt.Sprint(diagnostics)
			if strings.Contains(text, `run "sturdy init"`) || strings.Contains(text, "overlay.yaml") && !strings.Contains(text, "no operation") {
				t.Fatalf("%s\n%s", text, files["api.json"])
			}
			return
		}
		if err := scaffold.Write(); err != nil {
			t.Fatal(err)
		}
		if result, diagnostics := generateFromConfigFile(); result == nil {
			t.Fatalf("%s\n%s", diagnostics, files["api.json"])
		}
	})
}
