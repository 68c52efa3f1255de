package oracle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"time"
)

// A mismatch is one place at which a value differs from what was expected.
type mismatch struct {
	path, what string
	want, got  any
	// schemas are the schemas that apply at that place.
	schemas []*schema
}

// The kinds of mismatch.
const (
	changed = "changed"
	lost    = "lost"
	added   = "added"
	unknown = "in a union's Unknown"
	extra   = "declared, but in Extra"
	raw     = "structured, but in a wire.Value"
)

func (m *mismatch) Error() string {
	return fmt.Sprintf("$%s is %s: %.200s became %.200s", m.path, m.what, encode(m.want), encode(m.got))
}

// differences compares JSON values. Numbers are compared exactly, and times by instant and offset.
func (d *document) differences(path string, schemas []*schema, want, got any) []*mismatch {
	if bytes.Equal(encode(want), encode(got)) || sameScalar(want, got) {
		return nil
	}
	var found []*mismatch
	all := d.applicableSchemas(schemas, want)
	wantList, _ := want.([]any)
	if gotList, ok := got.([]any); ok && wantList != nil && len(gotList) == len(wantList) {
		for i := range wantList {
			found = append(found, d.differences(path+"["+strconv.Itoa(i)+"]", itemSchemas(all, i), wantList[i], gotList[i])...)
		}
		return found
	}
	wantObject, _ := want.(map[string]any)
	gotObject, _ := got.(map[string]any)
	if wantObject == nil || gotObject == nil {
		return []*mismatch{{path, changed, want, got, all}}
	}
	for _, name := range sortedKeys(wantObject) {
		if value, ok := gotObject[name]; ok {
			found = append(found, d.differences(path+"."+name, fieldSchemas(all, name), wantObject[name], value)...)
		} else {
			found = append(found, &mismatch{path + "." + name, lost, wantObject[name], nil, flatten(fieldSchemas(all, name), nil)})
		}
	}
	for _, name := range sortedKeys(gotObject) {
		if _, ok := wantObject[name]; !ok {
			found = append(found, &mismatch{path + "." + name, added, nil, gotObject[name], flatten(fieldSchemas(all, name), nil)})
		}
	}
	return found
}

func fieldSchemas(all []*schema, name string) []*schema {
	if declared := propertySchemas(all, name); declared != nil {
		return declared
	}
	return additionalSchemas(all)
}

func sameScalar(want, got any) bool {
	switch want := want.(type) {
	case json.Number:
		other, ok := got.(json.Number)
		x, okX := new(big.Rat).SetString(string(want))
		y, okY := new(big.Rat).SetString(string(other))
		return ok && okX && okY && x.Cmp(y) == 0
	case string:
		other, _ := got.(string)
		x, errX := time.Parse(time.RFC3339, want)
		y, errY := time.Parse(time.RFC3339, other)
		return errX == nil && errY == nil && x.Format(time.RFC3339Nano) == y.Format(time.RFC3339Nano)
	}
	return false
}

// applicableSchemas returns the schemas that apply to a value, including the union branches that
// accept it and the subtype that its discriminator names.
func (d *document) applicableSchemas(schemas []*schema, value any) []*schema {
	object, _ := value.(map[string]any)
	named := func(owner *schema, among []*schema) []*schema {
		return slices.DeleteFunc(slices.Clone(among), func(s *schema) bool {
			if owner.Discriminator == nil {
				return true
			}
			selector, _ := object[owner.Discriminator.PropertyName].(string)
			return !slices.Contains(d.discriminatorValues(owner.Discriminator, s), selector)
		})
	}
	all := flatten(schemas, func(owner *schema, branches []*schema) []*schema {
		if chosen := named(owner, branches); len(chosen) > 0 {
			return chosen
		}
		return slices.DeleteFunc(branches, func(b *schema) bool { return !validEitherWay(b, value) })
	})
	for _, base := range all {
		all = append(all, named(base, d.subtypes[base])...)
	}
	return flatten(all, nil)
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		return []byte(strconv.Quote(err.Error()))
	}
	return data
}

func decode(data []byte) (v any, err error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err = d.Decode(&v)
	return v, err
}

// normalize converts a value from kin-openapi to the form that decode returns.
func normalize(v any) any {
	v, _ = decode(encode(v)) // encode writes only valid JSON
	return v
}
