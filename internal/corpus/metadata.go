package corpus

import (
	"encoding/xml"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Metadata is what an OData $metadata document declares. It is read with none of the generator's
// code, so a declaration that the generator drops shows up as uncovered.
type Metadata struct {
	Schemas []struct {
		Namespace   string       `xml:",attr"`
		Alias       string       `xml:",attr"`
		EntityTypes []entityType `xml:"EntityType"`
		Functions   []callable   `xml:"Function"`
		Actions     []callable   `xml:"Action"`
		Container   struct {
			Members []member `xml:",any"`
		} `xml:"EntityContainer"`
		Annotations []struct {
			Target string `xml:",attr"`
			Values []struct {
				Property string `xml:",attr"`
				Bool     string `xml:",attr"`
			} `xml:"Annotation>Record>PropertyValue"`
		}
	} `xml:"DataServices>Schema"`
}

type entityType struct {
	Name        string   `xml:",attr"`
	BaseType    string   `xml:",attr"`
	Navigations []member `xml:"NavigationProperty"`
}

// A callable is a function or an action.
type callable struct {
	XMLName    xml.Name
	Name       string   `xml:",attr"`
	IsBound    bool     `xml:",attr"`
	Parameters []member `xml:"Parameter"`
}

// A member is a child of a container, a navigation property or a parameter.
type member struct {
	XMLName     xml.Name
	Name        string `xml:",attr"`
	Type        string `xml:",attr"`
	EntityType  string `xml:",attr"`
	Function    string `xml:",attr"`
	Action      string `xml:",attr"`
	Addressable string `xml:"addressable,attr"`
}

// A Declaration is something in $metadata that a client needs an operation for.
type Declaration struct {
	// Kind is the name of the element: EntitySet, Singleton, Function, Action, FunctionImport or ActionImport.
	Kind, Name string
	Covered    bool
}

// IsMetadata reports whether the spec is OData $metadata.
func (s Spec) IsMetadata() bool { return path.Ext(s.File) == ".xml" }

// Metadata reads a spec that is OData $metadata.
func (s Spec) Metadata() (*Metadata, error) {
	data, err := os.ReadFile(s.File)
	if err != nil {
		return nil, err
	}
	m := new(Metadata)
	return m, xml.Unmarshal(data, m)
}

// Lists returns "GET /Name" for each entity set, unless the document forbids listing it.
func (m *Metadata) Lists() map[string]bool {
	lists := map[string]bool{}
	for _, each := range m.members() {
		if each.XMLName.Local == "EntitySet" && each.Addressable != "false" && !m.isUnreadable(each) {
			lists["GET /"+each.Name] = true
		}
	}
	return lists
}

func (m *Metadata) isUnreadable(set member) bool {
	for _, schema := range m.Schemas {
		for _, annotations := range schema.Annotations {
			for _, v := range annotations.Values {
				if v.Property == "Readable" && v.Bool == "false" && path.Base(annotations.Target) == set.Name {
					return true
				}
			}
		}
	}
	return false
}

// Coverage returns each declaration, and whether one of the paths of a client's operations leads to
// it. Each overload counts, and an unbound function or action is covered through its import.
func (m *Metadata) Coverage(paths []string) (all []Declaration) {
	first, last := map[string]bool{}, map[string][]urlPath{}
	for _, text := range paths {
		p := parsePath(text)
		first[p[0].name], last[p[len(p)-1].name] = true, append(last[p[len(p)-1].name], p)
	}
	for _, each := range m.members() {
		if kind := each.XMLName.Local; slices.Contains([]string{"EntitySet", "Singleton", "FunctionImport", "ActionImport"}, kind) {
			all = append(all, Declaration{kind, each.Name, first[each.Name]})
		}
	}
	for _, schema := range m.Schemas {
		for _, c := range slices.Concat(schema.Functions, schema.Actions) {
			name := schema.Namespace + "." + c.Name
			candidates := last[name]
			for _, each := range m.members() {
				if !c.IsBound && m.qualify(each.Function+each.Action) == name {
					candidates = append(slices.Clip(candidates), last[each.Name]...)
				}
			}
			all = append(all, Declaration{c.XMLName.Local, name, slices.ContainsFunc(candidates, func(p urlPath) bool { return m.calls(p, c) })})
		}
	}
	return all
}

// calls reports whether a path that ends in the name of c calls this overload.
func (m *Metadata) calls(p urlPath, c callable) bool {
	parameters := c.Parameters
	if c.IsBound != (len(p) > 1) || c.IsBound && (parameters == nil || !m.leadsTo(p[:len(p)-1], parameters[0].Type)) {
		return false
	}
	if c.IsBound {
		parameters = parameters[1:]
	}
	return c.XMLName.Local == "Action" ||
		slices.EqualFunc(parameters, p[len(p)-1].arguments, func(p member, argument string) bool { return strings.HasPrefix(argument, p.Name+"=") })
}

// leadsTo reports whether the resource at a path has the wanted type, or one derived from it.
func (m *Metadata) leadsTo(p urlPath, wanted string) bool {
	name, many, reachable := "", false, m.members()
	for _, s := range p {
		if i := slices.IndexFunc(reachable, func(each member) bool { return each.Name == s.name }); i < 0 {
			name = s.name // a cast
		} else if set := reachable[i].EntityType; set != "" {
			name, many = m.qualify(set), true
		} else {
			name, many = m.itemType(reachable[i].Type)
		}
		many, reachable = many && s.arguments == nil, nil
		for _, t := range m.lineage(name) {
			reachable = append(reachable, t.Navigations...)
		}
	}
	wanted, wantsMany := m.itemType(wanted)
	for _, set := range m.members() {
		// Some documents name an entity set where they mean its type.
		if strings.HasSuffix(wanted, "."+set.Name) && m.lineage(wanted) == nil {
			wanted = m.qualify(set.EntityType)
		}
	}
	return many == wantsMany && slices.ContainsFunc(m.lineage(name), func(t entityType) bool { return t.Name == wanted })
}

// lineage returns an entity type and its base types, with qualified names.
func (m *Metadata) lineage(name string) []entityType {
	for _, schema := range m.Schemas {
		for _, t := range schema.EntityTypes {
			if t.Name = schema.Namespace + "." + t.Name; t.Name == name {
				return append(m.lineage(m.qualify(t.BaseType)), t)
			}
		}
	}
	return nil
}

func (m *Metadata) members() (all []member) {
	for _, schema := range m.Schemas {
		all = append(all, schema.Container.Members...)
	}
	return all
}

func (m *Metadata) itemType(name string) (item string, many bool) {
	item, many = strings.CutPrefix(name, "Collection(")
	return m.qualify(strings.TrimSuffix(item, ")")), many
}

// qualify replaces an alias with its namespace.
func (m *Metadata) qualify(name string) string {
	for _, schema := range m.Schemas {
		if simple, ok := strings.CutPrefix(name, schema.Alias+"."); ok && !strings.Contains(simple, ".") {
			return schema.Namespace + "." + simple
		}
	}
	return name
}

type urlPath []segment

// A segment is a name with the keys or parameters in its parentheses, as in Items(Order={o},Line={l}).
type segment struct {
	name      string
	arguments []string
}

var argument = regexp.MustCompile(`[^,)]+`)

func parsePath(text string) (p urlPath) {
	for part := range strings.SplitSeq(strings.TrimPrefix(text, "/"), "/") {
		name, arguments, _ := strings.Cut(part, "(")
		p = append(p, segment{name, argument.FindAllString(arguments, -1)})
	}
	return p
}
