// Package groups decides what an input with a time checkpoint reads next, and keeps the keys of a
// keyed input in groups.
//
// All the keys of a group have the same state, so the cost of a run depends on the number of groups
// and not of keys. Keys whose states come to differ are split into separate groups, and groups whose
// states have become the same are merged.
//
// Of this module it imports only package store.
package groups
