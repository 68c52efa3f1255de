// Package odata holds what the clients of OData services share: the types that have no Go
// equivalent, a builder for queries, ETags, and typed errors.
//
// A client that was generated from $metadata has a Properties type for each entity type. Its zero
// value is the start of every expression:
//
//	var p shop.ProductProperties
//	params := &shop.ListProductsParams{
//		Filter:  odata.And(p.Price().Gt("100"), p.Supplier().Country().Eq(country)),
//		Select:  odata.Select(p.ID(), p.Price()),
//		Expand:  odata.Expand(p.Supplier()),
//		OrderBy: odata.OrderBy(p.Price().Desc()),
//	}
//
// Each of those options is a string type, so plain text works too: Filter: "Price gt 100". If an
// expression cannot be built, for example from a GUID that is not one, the call that gets it fails
// with the reason, and sends nothing.
//
// The package imports only wire and edm.
package odata
