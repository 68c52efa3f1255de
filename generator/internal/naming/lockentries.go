package naming

import (
	"cmp"
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// symbolInfo is a symbol with its kind, its place and the part of the model that it names.
type symbolInfo struct {
	*model.Symbol
	kind  Kind
	place string
	// op is set if the symbol belongs to an operation, and decl for a type, field or constant.
	op         *model.Operation
	decl       *model.Decl
	field      *model.Field
	constant   *model.Constant
	credential *model.Credential
}

// symbols yields every symbol of a client, each type before its fields.
func symbols(c *model.Client) iter.Seq[symbolInfo] {
	return func(yield func(symbolInfo) bool) {
		more := true
		add := func(s symbolInfo, prefix string) {
			s.place = prefix + s.Key
			more = more && yield(s)
		}
		for _, op := range c.Operations {
			add(symbolInfo{Symbol: &op.Symbol, kind: Method, op: op}, "")
			add(symbolInfo{Symbol: &op.Descriptor, kind: Var, op: op}, "")
			if p := op.Paging; p != nil {
				add(symbolInfo{Symbol: &p.All, kind: Method, op: op}, "")
				add(symbolInfo{Symbol: &p.Pages, kind: Method, op: op}, "")
			}
		}
		for _, credential := range c.Credentials {
			add(symbolInfo{Symbol: &credential.Symbol, kind: Func, credential: credential}, "")
		}
		for _, d := range c.Types {
			add(symbolInfo{Symbol: &d.Symbol, kind: Type, op: d.Owner, decl: d}, "")
			for _, f := range d.Fields {
				add(symbolInfo{Symbol: &f.Symbol, kind: Field, op: d.Owner, decl: d, field: f}, d.Key+fieldSeparator(d))
			}
			for _, v := range d.Values {
				add(symbolInfo{Symbol: &v.Symbol, kind: Const, op: d.Owner, decl: d, constant: v}, d.Key+"=")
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

// defaultMedia is the media type that the lock leaves out.
const defaultMedia = "application/json"

// KeptMedia returns the media types of each operation in the lock, by place. The lock may be nil.
func (l *Lock) KeptMedia() map[string]model.Media {
	if l == nil {
		return nil
	}
	kept := map[string]model.Media{}
	for _, e := range l.Entries {
		if e.Kind == Method {
			body, _ := e.Fact(FactSends)
			result, _ := e.Fact(FactAccepts)
			kept[e.Place] = model.Media{Body: cmp.Or(body, defaultMedia), Result: cmp.Or(result, defaultMedia)}
		}
	}
	return kept
}

// KeptPaging returns the inferred paging rules in the lock, which may be nil. Each rule is keyed by
// its operation's place, and also by its operationId if that is unique.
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
			kept[strings.TrimSuffix(e.Place, " all")] = model.PagingText{Core: core, Signals: signals}
		}
	}
	for id, at := range places {
		if text, ok := kept[at[0]]; ok && len(at) == 1 {
			kept[id] = text
		}
	}
	return kept
}

// LockOf returns the lock of a client whose symbols have been named.
func LockOf(c *model.Client) *Lock {
	l := &Lock{Version: lockVersion, Package: c.Package}
	constructor := Entry{Place: "connection", Kind: Func, Name: "New", Type: "constructor"}
	constructor.addValue(FactLimits, joinFunc(c.Limits, ",", func(limit model.Limit) string {
		value, _ := json.Marshal(limit.Value) // numbers and booleans always encode
		return limit.Key + ":" + string(value)
	}))
	constructor.addValue(FactClassify, joinFunc(c.Rules, "; ", model.Rule.String))
	constructor.addFlag(c.ODataDates, FactODataDates)
	l.Entries = append(l.Entries, constructor)
	if c.Servers != nil {
		l.Entries = append(l.Entries, describeServers(c.Servers))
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
			e.addValue(FactKeys, strings.Join(s.decl.RequiredKeys, "|"))
			e.addValue(FactDiscriminator, s.decl.Discriminator)
			e.addFlag(s.decl.Closed, FactClosed)
			e.addFlag(s.decl.Deprecated, FactDeprecated)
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

func (e *Entry) addFlag(set bool, fact string) {
	if set {
		e.Facts = append(e.Facts, fact)
	}
}

func (e *Entry) addValue(fact, value string) { e.addFlag(value != "", fact+"="+value) }

func joinFunc[T any](values []T, separator string, format func(T) string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = format(v)
	}
	return strings.Join(texts, separator)
}

func typeOr(t *model.Type, none string) string {
	if t == nil {
		return none
	}
	return t.String()
}

func describeServers(servers []model.Server) Entry {
	urls := joinFunc(servers, " ", func(s model.Server) string { return s.URL })
	withDefaults := joinFunc(servers, " ", func(s model.Server) string {
		var replacements []string
		for _, v := range s.Variables {
			replacements = append(replacements, "{"+v.Name+"}", v.Default)
		}
		return strings.NewReplacer(replacements...).Replace(s.URL)
	})
	e := Entry{"servers", Var, "Servers", "[]source.Server", []string{FactURLs + "=" + urls}}
	e.addFlag(withDefaults != urls, FactDefaultURLs+"="+withDefaults)
	return e
}

func describeMethod(e *Entry, s symbolInfo, c *model.Client) {
	op := s.op
	e.Type = "func(*" + op.Params.Name + ") "
	switch {
	case s.Symbol == &op.Symbol:
		e.Type += typeOr(op.Result, "error")
	case s.Symbol == &op.Paging.All:
		e.Type += op.Paging.Item.In(model.Stream).String()
		e.addFlag(op.Paging.Inferred, FactInferred)
		e.addValue(FactRule, op.Paging.Text.Core)
		e.addValue(FactSignals, op.Paging.Text.Signals)
		return
	default:
		e.Type += "iter.Seq2[paging.Page[" + op.Paging.Item.String() + "], error]"
		return
	}
	e.addValue(FactID, op.ID)
	e.addFlag(op.Root != "" || op.Method+" "+op.Path != e.Place, FactCall+"="+op.Method+" "+strings.TrimSuffix(op.Root, "/")+op.Path)
	e.addFlag(op.Media.Body != "" && op.Media.Body != defaultMedia, FactSends+"="+op.Media.Body)
	e.addFlag(op.Media.Result != "" && op.Media.Result != defaultMedia, FactAccepts+"="+op.Media.Result)
	e.addValue(FactServer, op.Server)
	e.addValue(FactClassify, joinFunc(op.Rules, "; ", model.Rule.String))
	e.addFlag(op.HealthCheck, FactHealthCheck)
	e.addFlag(op.Idempotent, FactIdempotent)
	e.addFlag(op.Deprecated, FactDeprecated)
	if successes := describeSuccesses(op); successes != DefaultSuccess {
		e.addValue(FactSuccess, successes)
	}
	if p := op.Paging; p != nil {
		e.addFlag(p.Counter() != nil && !p.FirstUnknown, FactFirst+"="+strconv.Itoa(p.First))
		e.addValue(FactPaging, p.Style)
	}
	errorField, security := op.ErrorField, op.Security
	if errorField == nil {
		errorField = c.ErrorField
	}
	if security == nil {
		security = c.Security
	}
	e.addValue(FactErrorField, strings.Join(errorField, "."))
	alternatives := joinFunc(security, "|", func(ids []string) string { return strings.Join(ids, "+") })
	e.addFlag(security != nil, FactSecurity+"="+alternatives)
	e.addFlag(op.Anonymous && len(security) > 0, FactAnonymous)
	for _, r := range op.Responses {
		e.addValue(r.Status, typeOr(r.Body, ""))
	}
}

// describeSuccesses returns the value of FactSuccess.
func describeSuccesses(op *model.Operation) string {
	var statuses []string
	for _, r := range op.Responses {
		switch {
		case !r.Success:
		case r.Nullable:
			statuses = append(statuses, r.Status+":"+NullableBody)
		case r.Media == "" && op.Result != nil:
			statuses = append(statuses, r.Status+":"+EmptyBody)
		default:
			statuses = append(statuses, r.Status)
		}
	}
	return cmp.Or(strings.Join(statuses, "|"), "2XX")
}

func describeType(d *model.Decl) string {
	form := [...]string{
		model.Object: "object", model.Union: "union", model.Tuple: "tuple", model.Params: "params", model.Headers: "headers",
		model.Result: "result", model.Enum: "enum", model.Alias: "alias", model.Defined: "defined", model.Properties: "properties",
	}[d.Form]
	if d.Target == nil || d.Target == model.Extra || d.Form == model.Union {
		return form
	}
	return form + "(" + d.Target.String() + ")"
}

func describeField(e *Entry, f *model.Field) {
	e.addFlag(f.Required, FactRequired)
	e.addFlag(f.NilIsNull, FactNullable)
	e.addFlag(f.ReadOnly, FactReadOnly)
	e.addFlag(f.WriteOnly, FactWriteOnly)
	e.addFlag(f.Deprecated, FactDeprecated)
	e.addValue(FactConst, f.Const)
	e.addValue(FactFilledIn, f.Default)
	e.addValue(FactDefault, f.ServerDefault)
	e.addValue(FactWhen, strings.Join(f.When, "|"))
	e.addFlag(f.Fallback, FactFallback)

	// The field's encoding can change without any change to the caller's code.
	var wire, xml Entry
	wire.addFlag(f.Quoted, "string")
	wire.addValue("edm", cmp.Or(f.EdmEncoding(), f.EdmEnum()))
	if in := f.Input; in != nil {
		wire.addStyle(in.Style)
		wire.addFlag(in.WholeQuery, "whole")
		e.addFlag(in.IdempotencyKey, FactIdempotencyKey)
		for _, encoding := range in.Encodings {
			var part Entry
			part.addStyle(encoding.Style)
			part.addValue("type", encoding.Media)
			e.addValue(PartFact(encoding.Property), strings.Join(part.Facts, ","))
		}
	}
	e.addValue(FactWire, strings.Join(wire.Facts, ","))
	xml.addValue("name", f.XML.Name)
	xml.addValue("namespace", f.XML.Namespace)
	xml.addFlag(f.XML.Attribute, "attribute")
	xml.addValue("wrapper", f.XML.Wrapper)
	xml.addValue("item", f.XML.Item)
	e.addValue(FactXML, strings.Join(xml.Facts, ","))
}

func (e *Entry) addStyle(s model.Style) {
	e.addValue("style", s.Name)
	e.addFlag(s.Explode != nil, "explode="+strconv.FormatBool(s.Explode != nil && *s.Explode))
	e.addFlag(s.JSON, "json")
	e.addFlag(s.Encoded, "encoded")
	e.addFlag(s.Reserved, "reserved")
	e.addValue("inner", s.Inner)
}
