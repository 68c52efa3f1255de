// Package console is the operator's page of a connector. It shows what is parked or
// has been given up, changes retry settings while the connector runs, and sends failed
// batches again. [New] returns a handler to mount; the package opens no port.
//
// The handler never looks at a request's path. Its pages differ by their query, and
// each link is a query alone, so it needs to know neither where it is mounted nor what
// a proxy has made of the address.
//
// It keeps no state that a page depends on, so any node of a cluster can answer any
// request. It may import the rest of the runtime, and nothing there imports it.
package console
