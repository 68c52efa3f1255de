package changes

import (
	"slices"
	"strconv"
	"strings"
)

// The types that can hold any value.
const (
	rawValue = "wire.Value"
	download = "io.ReadCloser"
)

// containers holds the text before and after the element type of each kind of container.
var containers = [][2]string{{"[]", ""}, {"map[string]", ""}, {"iter.Seq2[", ", error]"}, {"wire.Event[", "]"}}

// fits reports whether the receiver of a value can read all that the sender may write. The older
// server has the old Go type, and the client the new one. Two declared types count as fitting here,
// and are queued to be compared field by field.
func (u *use) fits(old, now string) bool {
	old, now = unwrap(old), unwrap(now)
	if types := (pair{u.old.typeNamed(old), u.now.typeNamed(now)}); types.old != nil && types.now != nil {
		if types.old.form() == types.now.form() || old == now {
			u.follow(types)
			return true
		}
		return u.fitsOtherForm(old, now)
	}
	for _, container := range containers {
		oldElement, isOld := elementOf(old, container)
		newElement, isNew := elementOf(now, container)
		if isOld && isNew {
			written, read := u.writtenAndRead(oldElement, newElement)
			_, readsNull := elementOf(read, containers[0])
			readsNull = readsNull || unwrap(read) != read || read == rawValue || strings.HasPrefix(read, "map[")
			return u.fits(oldElement, newElement) && (unwrap(written) == written || readsNull)
		}
	}
	return old == now || u.fitsOtherForm(old, now)
}

// fitsOtherForm is fits for types of different kinds, such as a string and an enum.
func (u *use) fitsOtherForm(old, now string) bool {
	oldType, newType := u.old.typeNamed(old), u.now.typeNamed(now)
	written, read := u.writtenAndRead(u.old.withoutEnum(old), u.now.withoutEnum(now))
	writtenType, readType := oldType, newType
	if u.direction == inRequest {
		writtenType, readType = newType, oldType
	}
	switch {
	case read == rawValue || read == download:
		return true
	case hasVariants(oldType) != hasVariants(newType):
		return u.followVariant(old, now) && hasVariants(readType)
	case newType.form() == "object" && (old == rawValue || strings.HasPrefix(old, "map[")):
		u.follow(pair{now: newType}) // which lists the required fields
	}
	if read == "map[string]"+rawValue {
		return writtenType.form() == "object"
	}
	return u.fitsScalar(written, read)
}

// followVariant compares a type with the variant that stands for it in a union that has replaced it,
// or that it has replaced. It returns false if there is no such variant.
func (u *use) followVariant(old, now string) bool {
	union, other := u.now.typeNamed(now), old
	unionIsOld := !hasVariants(union)
	if unionIsOld {
		union, other = u.old.typeNamed(old), now
	}
	// If Pet gets subtypes, the union takes its name, and has a field Pet of the type PetBase.
	i := slices.IndexFunc(union.members, func(variant *symbol) bool { return variant.shortName() == other })
	if i < 0 {
		i = slices.IndexFunc(union.members, func(variant *symbol) bool { return unwrap(variant.Type) == other })
	}
	if i < 0 {
		return false
	}
	variant := unwrap(union.members[i].Type)
	types := pair{u.old.typeNamed(old), u.now.typeNamed(variant)}
	if unionIsOld {
		types = pair{u.old.typeNamed(variant), u.now.typeNamed(now)}
	}
	if types.old != nil && types.now != nil {
		u.follow(types)
		return true
	}
	return variant == other && types == pair{} && u.fits(other, other)
}

// fitsScalar follows the decoder's rules in a response. A server is assumed to be strict.
func (u *use) fitsScalar(written, read string) bool {
	writtenBits, writtenSigned := integerSize(written)
	readBits, readSigned := integerSize(read)
	switch {
	case written == read: // unless a declared type has kept its name but changed its form
		return u.now.typeNamed(read) == nil
	case read == "string":
		isText := slices.Contains([]string{"time.Time", "wire.Date", "[]byte"}, written)
		return isText || u.direction == inResponse && (writtenBits > 0 || slices.Contains([]string{"bool", "float64", "wire.Decimal"}, written))
	case read == "float64" || read == "wire.Decimal":
		return writtenBits > 0 || written == "float64"
	}
	return writtenBits > 0 && (writtenSigned == readSigned && writtenBits <= readBits || readSigned && writtenBits < readBits)
}

// integerSize returns the number of bits of an integer type, and 0 for any other type.
func integerSize(name string) (bits int, signed bool) {
	digits, isInteger := strings.CutPrefix(strings.TrimPrefix(name, "u"), "int")
	if !isInteger {
		return 0, false
	}
	if bits, _ = strconv.Atoi(digits); digits == "" {
		bits = 64
	}
	return bits, name[0] != 'u'
}

// writtenAndRead orders two types by their roles. The older server writes responses and reads requests.
func (u *use) writtenAndRead(old, now string) (written, read string) {
	if u.direction == inRequest {
		return now, old
	}
	return old, now
}

// hasVariants reports whether a type holds one of its fields: a union, or the result of an operation
// with several successes.
func hasVariants(t *symbol) bool { return t.form() == "union" || t.form() == "result" }

// withoutEnum replaces an enum with its underlying type. An enum holds any value of that type.
func (c *client) withoutEnum(name string) string {
	if t := c.typeNamed(name); t.form() == "enum" {
		return t.target()
	}
	return name
}

// isScalar reports whether a type holds a single value, rather than a list or an object.
func (c *client) isScalar(expression string) bool {
	name := c.withoutEnum(unwrap(expression))
	return name == "[]byte" || c.typeNamed(name) == nil && name != rawValue && !strings.Contains(name, "[")
}

// unwrap returns the type inside a pointer or a wire.Nullable.
func unwrap(expression string) string {
	if inner, ok := elementOf(expression, [2]string{"wire.Nullable[", "]"}); ok {
		expression = inner
	}
	return strings.TrimLeft(expression, "*")
}

func elementOf(expression string, container [2]string) (element string, ok bool) {
	element, ok = strings.CutPrefix(expression, container[0])
	return strings.TrimSuffix(element, container[1]), ok && expression != "[]byte"
}
