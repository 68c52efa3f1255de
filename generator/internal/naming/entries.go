package naming

import (
	"cmp"
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// located is a symbol with what it belongs to.
type located struct {
	*model.Symbol
	kind  Kind
	place string
	// op is set for all that belongs to an operation, and decl for a type and its
	// fields or constants.
	op         *model.Operation
	decl       *model.Decl
	field      *model.Field
	constant   *model.Constant
	credential *model.Credential
}

// symbols yields every symbol of a client, each type before its fields.
func symbols(c *model.Client) iter.Seq[located] {
	return func(yield func(located) bool) {
		more := true
		add := func(s located, prefix string) {
			s.place = prefix + s.Key
			more = more && yield(s)
		}
		for _, op := range c.Operations {
			add(located{Symbol: &op.Symbol, kind: Method, op: op}, "")
			add(located{Symbol: &op.Descriptor, kind: Var, op: op}, "")
			if p := op.Paging; p != nil {
				add(located{Symbol: &p.All, kind: Method, op: op}, "")
				add(located{Symbol: &p.Pages, kind: Method, op: op}, "")
			}
		}
		for _, credential := range c.Credentials {
			add(located{Symbol: &credential.Symbol, kind: Func, credential: credential}, "")
		}
		for _, d := range c.Types {
			add(located{Symbol: &d.Symbol, kind: Type, op: d.Owner, decl: d}, "")
			for _, f := range d.Fields {
				add(located{Symbol: &f.Symbol, kind: Field, op: d.Owner, decl: d, field: f}, d.Key+fieldSeparator(d))
			}
			for _, v := range d.Values {
				add(located{Symbol: &v.Symbol, kind: Const, op: d.Owner, decl: d, constant: v}, d.Key+"=")
			}
		}
	}
}

func fieldSeparator(d *model.Decl) string {
	if d.Form == model.Union {
		return "|"
	}
	return "."
}

// The facts that entries hold. An operation's error bodies are facts too, each
// under its status.
const (
	FactID          = "id"
	FactCall        = "call"
	FactHealthCheck = "health-check"
	FactIdempotent  = "idempotent"
	FactPaging      = "paging"
	FactErrorField  = "error-field"
	FactClassify    = "classify"
	FactServer      = "server"
	FactSecurity    = "security"
	FactRequired    = "required"
	FactReadOnly    = "readonly"
	FactConst       = "const"
	FactWire        = "wire"
	FactWhen        = "when"
	FactFallback    = "fallback"
	FactKeys        = "keys"
	FactFirst       = "first"
	FactRule        = "rule"
	FactSignals     = "signals"
	FactInferred    = "inferred"
	FactSends       = "sends"
	FactAccepts     = "accepts"
	FactURLs        = "urls"
	FactLimits      = "limits"
	FactValue       = "value"
)

// plainJSON is the media type that goes without saying.
const plainJSON = "application/json"

// KeptMedia returns the media types of each operation in a lock, which may be nil.
func (l *Lock) KeptMedia() map[string]model.Media {
	if l == nil {
		return nil
	}
	kept := map[string]model.Media{}
	for _, e := range l.Entries {
		if e.Kind == Method {
			body, _ := e.Fact(FactSends)
			result, _ := e.Fact(FactAccepts)
			kept[e.Place] = model.Media{Body: cmp.Or(body, plainJSON), Result: cmp.Or(result, plainJSON)}
		}
	}
	return kept
}

// allSuffix follows an operation's place in that of its All method.
const allSuffix = " all"

// KeptPaging returns the inferred paging rules in a lock, which may be nil. Each is there
// under its operation's place, and under its operationId if no other operation has that.
func (l *Lock) KeptPaging() map[string]model.PagingText {
	if l == nil {
		return nil
	}
	kept, places := map[string]model.PagingText{}, map[string][]string{}
	for _, e := range l.Entries {
		if id, ok := e.Fact(FactID); ok {
			places[id] = append(places[id], e.Place)
		}
		if _, inferred := e.Fact(FactInferred); inferred {
			core, _ := e.Fact(FactRule)
			signals, _ := e.Fact(FactSignals)
			kept[strings.TrimSuffix(e.Place, allSuffix)] = model.PagingText{Core: core, Signals: signals}
		}
	}
	for id, at := range places {
		if text, ok := kept[at[0]]; ok && len(at) == 1 {
			kept[id] = text
		}
	}
	return kept
}

// LockOf lists the symbols of a client that has its names.
func LockOf(c *model.Client) *Lock {
	l := &Lock{Package: c.Package}
	constructor := Entry{Place: "connection", Kind: Func, Name: "New", Type: "constructor"}
	limits, _ := json.Marshal(c.Connection) // numbers and booleans always encode
	constructor.value(FactLimits, strings.ReplaceAll(strings.Trim(string(limits), "{}"), `"`, ""))
	constructor.value(FactClassify, rulesText(c.Rules))
	l.Entries = append(l.Entries, constructor)
	if c.Servers != nil {
		var urls []string
		for _, s := range c.Servers {
			urls = append(urls, s.URL)
		}
		l.Entries = append(l.Entries, Entry{"servers", Var, "Servers", "[]source.Server", []string{FactURLs + "=" + strings.Join(urls, " ")}})
	}
	for s := range symbols(c) {
		e := Entry{Place: s.place, Kind: s.kind, Name: s.Name}
		switch s.kind {
		case Method:
			describeMethod(&e, s, c)
		case Var:
			e.Type = "source.Op[*" + s.op.Params.Name + ", " + typeOr(s.op.Result, "source.NoContent") + "]"
		case Func:
			e.Type = "option(" + string(s.credential.Kind) + ")"
		case Type:
			e.Type = describeType(s.decl)
			e.value(FactKeys, strings.Join(s.decl.RequiredKeys, "|"))
		case Field:
			e.Name, e.Type = s.decl.Name+"."+s.Name, s.field.Type.String()
			describeField(&e, s.field)
		case Const:
			e.Type, e.Facts = s.decl.Name, []string{FactValue + "=" + s.constant.Value}
		}
		l.Entries = append(l.Entries, e)
	}
	return l
}

func (e *Entry) flag(set bool, fact string) {
	if set {
		e.Facts = append(e.Facts, fact)
	}
}

func (e *Entry) value(fact, value string) { e.flag(value != "", fact+"="+value) }

func rulesText(rules []model.Rule) string {
	var texts []string
	for _, r := range rules {
		texts = append(texts, r.String())
	}
	return strings.Join(texts, "; ")
}

func typeOr(t *model.Type, none string) string {
	if t == nil {
		return none
	}
	return t.String()
}

func describeMethod(e *Entry, s located, c *model.Client) {
	op := s.op
	e.Type = "func(*" + op.Params.Name + ") "
	switch {
	case s.Symbol == &op.Symbol:
		e.Type += typeOr(op.Result, "error")
	case s.Symbol == &op.Paging.All:
		e.Type += op.Paging.Item.In(model.Stream).String()
		e.flag(op.Paging.Inferred, FactInferred)
		e.value(FactRule, op.Paging.Text.Core)
		e.value(FactSignals, op.Paging.Text.Signals)
		return
	default:
		e.Type += "iter.Seq2[paging.Page[" + op.Paging.Item.String() + "], error]"
		return
	}
	e.value(FactID, op.ID)
	e.flag(op.Root != "" || op.Method+" "+op.Path != e.Place, FactCall+"="+op.Method+" "+strings.TrimSuffix(op.Root, "/")+op.Path)
	e.flag(op.Media.Body != "" && op.Media.Body != plainJSON, FactSends+"="+op.Media.Body)
	e.flag(op.Media.Result != "" && op.Media.Result != plainJSON, FactAccepts+"="+op.Media.Result)
	e.value(FactServer, op.Server)
	e.value(FactClassify, rulesText(op.Rules))
	e.flag(op.HealthCheck, FactHealthCheck)
	e.flag(op.Idempotent, FactIdempotent)
	if p := op.Paging; p != nil {
		e.flag(p.Counter() != nil && !p.FirstUnknown, FactFirst+"="+strconv.Itoa(p.First))
		e.value(FactPaging, p.Style)
	}
	errorField, security := op.ErrorField, op.Security
	if errorField == nil {
		errorField = c.ErrorField
	}
	if security == nil {
		security = c.Security
	}
	e.value(FactErrorField, strings.Join(errorField, "."))
	var alternatives []string
	for _, ids := range security {
		alternatives = append(alternatives, strings.Join(ids, "+"))
	}
	e.flag(security != nil, FactSecurity+"="+strings.Join(alternatives, "|"))
	for _, r := range op.Responses {
		e.value(r.Status, typeOr(r.Body, ""))
	}
}

func describeType(d *model.Decl) string {
	form := [...]string{
		model.Object: "object", model.Union: "union", model.Tuple: "tuple", model.Params: "params", model.Headers: "headers",
		model.Result: "result", model.Enum: "enum", model.Alias: "alias", model.Defined: "defined",
	}[d.Form]
	if d.Target == nil || d.Target == model.Extra || d.Form == model.Union {
		return form
	}
	return form + "(" + d.Target.String() + ")"
}

func describeField(e *Entry, f *model.Field) {
	e.flag(f.Required, FactRequired)
	e.flag(f.ReadOnly, FactReadOnly)
	e.value(FactConst, f.Const)
	e.value(FactWhen, strings.Join(f.When, "|"))
	e.flag(f.Fallback, FactFallback)

	// How the field travels, which can change without a caller noticing.
	var how Entry
	how.flag(f.Quoted, "string")
	if in := f.Input; in != nil {
		how.value("style", in.Name)
		how.flag(in.Explode != nil, "explode="+strconv.FormatBool(in.Explode != nil && *in.Explode))
		how.flag(in.JSON, "json")
		how.flag(in.Encoded, "encoded")
	}
	e.value(FactWire, strings.Join(how.Facts, ","))
}
