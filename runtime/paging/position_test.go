package paging_test

import (
	"encoding/base64"
	"slices"
	"testing"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
)

// Users store positions, so these must keep working. Each was written by a release that used its
// format version, after the first page of the list that this test serves.
func TestStoredPositionsResume(t *testing.T) {
	for _, c := range []struct {
		style     string
		positions []paging.Position
	}{
		{"offset", []paging.Position{
			"1.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6Im9mZnNldCIsInBhcmFtIjo0fQ",
			"2.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6Im9mZnNldCIsInBhcmFtIjoxLCJyZWFkIjozLCJzaXplIjozLCJ0YWlsIjpbeyJ3aG9sZSI6NzI0NjgwMjg0NzQ4MDc2MjMwNSwia2V5IjoxNzE0OTg2ODM4ODY2MzIzMzIxMiwiZmllbGRzIjoiQitUemFuTGxDa3F5QkIycSJ9LHsid2hvbGUiOjExNDc4NjczODcwMjQ4MzYzMDQxLCJrZXkiOjE3MTUwODI5MzYxODI2MTAwNDAxLCJmaWVsZHMiOiJCK01PMlhMbENrcXlQNDIvIn0seyJ3aG9sZSI6OTU3OTk5ODU5NzEzMDMzMzk4MSwia2V5IjoxNzE0ODAzMDAwNTIyMTI0Mjg3MCwiZmllbGRzIjoiQitUMHdITGxDa3F5QlRpSSJ9XSwiaGVhZCI6eyJzaXplIjozLCJmaXJzdCI6eyJ3aG9sZSI6NzI0NjgwMjg0NzQ4MDc2MjMwNSwia2V5IjoxNzE0OTg2ODM4ODY2MzIzMzIxMiwiZmllbGRzIjoiQitUemFuTGxDa3F5QkIycSJ9LCJsYXN0Ijp7Indob2xlIjo5NTc5OTk4NTk3MTMwMzMzOTgxLCJrZXkiOjE3MTQ4MDMwMDA1MjIxMjQyODcwLCJmaWVsZHMiOiJCK1Qwd0hMbENrcXlCVGlJIn19LCJjb3VudGluZyI6Im9mZnNldCIsImZpcnN0IjoxfQ",
		}},
		{"page", []paging.Position{
			"1.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6InBhZ2UiLCJwYXJhbSI6MSwicmVhZCI6M30",
			"2.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6InBhZ2UiLCJwYXJhbSI6MSwicmVhZCI6Mywic2l6ZSI6MywidGFpbCI6W3sid2hvbGUiOjcyNDY4MDI4NDc0ODA3NjIzMDUsImtleSI6MTcxNDk4NjgzODg2NjMyMzMyMTIsImZpZWxkcyI6IkIrVHphbkxsQ2txeUJCMnEifSx7Indob2xlIjoxMTQ3ODY3Mzg3MDI0ODM2MzA0MSwia2V5IjoxNzE1MDgyOTM2MTgyNjEwMDQwMSwiZmllbGRzIjoiQitNTzJYTGxDa3F5UDQyLyJ9LHsid2hvbGUiOjk1Nzk5OTg1OTcxMzAzMzM5ODEsImtleSI6MTcxNDgwMzAwMDUyMjEyNDI4NzAsImZpZWxkcyI6IkIrVDB3SExsQ2txeUJUaUkifV0sImhlYWQiOnsic2l6ZSI6MywiZmlyc3QiOnsid2hvbGUiOjcyNDY4MDI4NDc0ODA3NjIzMDUsImtleSI6MTcxNDk4NjgzODg2NjMyMzMyMTIsImZpZWxkcyI6IkIrVHphbkxsQ2txeUJCMnEifSwibGFzdCI6eyJ3aG9sZSI6OTU3OTk5ODU5NzEzMDMzMzk4MSwia2V5IjoxNzE0ODAzMDAwNTIyMTI0Mjg3MCwiZmllbGRzIjoiQitUMHdITGxDa3F5QlRpSSJ9fSwiY291bnRpbmciOiJwYWdlIiwiZmlyc3QiOjF9",
		}},
		{"cursor", []paging.Position{
			"1.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6ImN1cnNvciIsInBhcmFtIjoiYzEifQ",
			"2.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6ImN1cnNvciIsInBhcmFtIjoiYzEiLCJyZWFkIjozLCJzaXplIjozLCJ0YWlsIjpbeyJ3aG9sZSI6NzI0NjgwMjg0NzQ4MDc2MjMwNSwia2V5IjoxNzE0OTg2ODM4ODY2MzIzMzIxMiwiZmllbGRzIjoiQitUemFuTGxDa3F5QkIycSJ9LHsid2hvbGUiOjExNDc4NjczODcwMjQ4MzYzMDQxLCJrZXkiOjE3MTUwODI5MzYxODI2MTAwNDAxLCJmaWVsZHMiOiJCK01PMlhMbENrcXlQNDIvIn0seyJ3aG9sZSI6OTU3OTk5ODU5NzEzMDMzMzk4MSwia2V5IjoxNzE0ODAzMDAwNTIyMTI0Mjg3MCwiZmllbGRzIjoiQitUMHdITGxDa3F5QlRpSSJ9XSwiaGVhZCI6eyJzaXplIjozLCJmaXJzdCI6eyJ3aG9sZSI6NzI0NjgwMjg0NzQ4MDc2MjMwNSwia2V5IjoxNzE0OTg2ODM4ODY2MzIzMzIxMiwiZmllbGRzIjoiQitUemFuTGxDa3F5QkIycSJ9LCJsYXN0Ijp7Indob2xlIjo5NTc5OTk4NTk3MTMwMzMzOTgxLCJrZXkiOjE3MTQ4MDMwMDA1MjIxMjQyODcwLCJmaWVsZHMiOiJCK1Qwd0hMbENrcXlCVGlJIn19LCJjb3VudCI6MywiY291bnRlZCI6dHJ1ZX0",
		}},
		{"link", []paging.Position{
			"1.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6ImxpbmsiLCJsaW5rIjoiL2FwaS9sb2dzKCdhJykvaXRlbXM_c3RhcnQ9YzEifQ",
			"2.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6ImxpbmsiLCJsaW5rIjoiL2FwaS9sb2dzKCdhJykvaXRlbXM_c3RhcnQ9YzEiLCJyZWFkIjozLCJzaXplIjozLCJ0YWlsIjpbeyJ3aG9sZSI6NzI0NjgwMjg0NzQ4MDc2MjMwNSwia2V5IjoxNzE0OTg2ODM4ODY2MzIzMzIxMiwiZmllbGRzIjoiQitUemFuTGxDa3F5QkIycSJ9LHsid2hvbGUiOjExNDc4NjczODcwMjQ4MzYzMDQxLCJrZXkiOjE3MTUwODI5MzYxODI2MTAwNDAxLCJmaWVsZHMiOiJCK01PMlhMbENrcXlQNDIvIn0seyJ3aG9sZSI6OTU3OTk5ODU5NzEzMDMzMzk4MSwia2V5IjoxNzE0ODAzMDAwNTIyMTI0Mjg3MCwiZmllbGRzIjoiQitUMHdITGxDa3F5QlRpSSJ9XSwiaGVhZCI6eyJzaXplIjozLCJmaXJzdCI6eyJ3aG9sZSI6NzI0NjgwMjg0NzQ4MDc2MjMwNSwia2V5IjoxNzE0OTg2ODM4ODY2MzIzMzIxMiwiZmllbGRzIjoiQitUemFuTGxDa3F5QkIycSJ9LCJsYXN0Ijp7Indob2xlIjo5NTc5OTk4NTk3MTMwMzMzOTgxLCJrZXkiOjE3MTQ4MDMwMDA1MjIxMjQyODcwLCJmaWVsZHMiOiJCK1Qwd0hMbENrcXlCVGlJIn19LCJjb3VudCI6MywiY291bnRlZCI6dHJ1ZX0",
		}},
		{"time", []paging.Position{
			"1.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6InRpbWUiLCJwYXJhbSI6IjIwMjYtMDMtMDFUMDA6MDA6MDFaIiwibGFzdCI6IjIwMjYtMDMtMDFUMDA6MDA6MDFaIiwidGllcyI6WzE3MTIzNzU4OTgwNzQ4MDU2MDUsNDcxNDE1MzA3NzcyOTAwODQ5OF19",
			"2.eyJvcCI6Ikxpc3QiLCJzdHlsZSI6InRpbWUiLCJwYXJhbSI6IjIwMjYtMDMtMDFUMDA6MDA6MDFaIiwic2l6ZSI6MywidGFpbCI6W3sid2hvbGUiOjQ3MTQxNTMwNzc3MjkwMDg0OTgsImZpZWxkcyI6IkIrTU8yWk9FRFZBPSJ9LHsid2hvbGUiOjE3MTIzNzU4OTgwNzQ4MDU2MDUsImZpZWxkcyI6IkIrVDB3Sk9FRFZBPSJ9XSwibGFzdCI6IjIwMjYtMDMtMDFUMDA6MDA6MDFaIiwiYmVmb3JlIjoiMjAyNi0wMy0wMVQwMDowMDowMFoiLCJmdWxsUGFnZXMiOjF9",
		}},
	} {
		for _, position := range c.positions {
			m := &fakeServer{style: c.style, list: numbers(0, 5), cap: 3, first: 1, after: map[string][]int{"c1": {0, 1, 2}}, requests: 1}
			rule, serve := m.rule(), m.serve
			if rule.First = 1; c.style == "time" {
				rule, serve = byTime, historian{seconds: []int{0, 1, 1, 1, 2}, limit: 5}.serve
			}
			if got, err := paged(t, rule, serve).all(source.ResumeAt(position)); err != nil || !slices.Equal(got, []int{3, 4}) {
				t.Errorf("%s, %.12s…: got %v, %v", c.style, position, got, err)
			}
		}
	}
}

func FuzzPosition(f *testing.F) {
	f.Add(`{"op":"List","style":"offset","counting":"offset","param":3,"read":3,"size":3,"tail":[{"whole":1,"fields":"AAAA"}]}`)
	f.Add(`{"op":"List","style":"page","counting":"page","param":-7,"read":900,"tail":[{"key":1}],"head":{"size":2}}`)
	f.Add(`{"op":"List","style":"cursor","param":"x","stuck":true,"repeats":true,"tail":[{}]}`)
	f.Fuzz(func(t *testing.T, state string) {
		for _, style := range []string{"offset", "page", "cursor"} {
			m := &fakeServer{style: style, list: numbers(0, 9), cap: 3}
			got, _ := pagedSerially(t, m).all(source.ResumeAt(paging.Position("2." + base64.RawURLEncoding.EncodeToString([]byte(state)))))
			if len(got) > 2*len(m.list) {
				t.Errorf("got %v", got)
			}
		}
	})
}
