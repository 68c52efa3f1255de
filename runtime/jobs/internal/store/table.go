package store

import (
	"fmt"
	"strconv"
	"strings"
)

// A table has the statements that read and write whole rows. Their arguments are the row's fields.
type table struct{ selectWhere, insert, update string }

// newTable takes the names of the columns, of which the first is the primary key.
func newTable(name, columns string) table {
	key, rest, _ := strings.Cut(columns, ",")
	values := placeholders(2, strings.Count(rest, ",")+1)
	return table{
		selectWhere: fmt.Sprintf(`SELECT %s FROM %s WHERE `, columns, name),
		insert:      fmt.Sprintf(`INSERT INTO %s (%s) VALUES ($1, %s)`, name, columns, values),
		update:      fmt.Sprintf(`UPDATE %s SET (%s) = (%s) WHERE %s = $1`, name, rest, values, key),
	}
}

// placeholders returns a list such as "$2, $3".
func placeholders(first, count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = "$" + strconv.Itoa(first+i)
	}
	return strings.Join(list, ", ")
}

// inList appends values to args, and returns a condition such as "IN ($2, $3)" that refers to them.
func inList[T any](values []T, args ...any) (string, []any) {
	condition := "IN (" + placeholders(len(args)+1, len(values)) + ")"
	for _, value := range values {
		args = append(args, value)
	}
	return condition, args
}
