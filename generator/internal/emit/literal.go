package emit

import "github.com/dave/jennifer/jen"

// literal collects the "Key: value" elements of a struct literal. Its methods skip zero values.
type literal []jen.Code

func (l *literal) addIf(set bool, key string, value jen.Code) {
	if set {
		*l = append(*l, keyValue(key, value))
	}
}

func (l *literal) text(key, value string)       { l.addIf(value != "", key, jen.Lit(value)) }
func (l *literal) number(key string, value int) { l.addIf(value != 0, key, jen.Lit(value)) }
func (l *literal) flag(key string, set bool)    { l.addIf(set, key, jen.True()) }
func (l *literal) list(key string, values []string) {
	l.addIf(values != nil, key, jen.Index().String().Values(stringLiterals(values)...))
}

func keyValue(key string, value jen.Code) jen.Code { return jen.Id(key).Op(":").Add(value) }

// multiline returns the braces of a composite literal with one element on each line.
func multiline(elements ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, elements...)
}

func stringLiterals(values []string) []jen.Code {
	codes := make([]jen.Code, len(values))
	for i, v := range values {
		codes[i] = jen.Lit(v)
	}
	return codes
}
