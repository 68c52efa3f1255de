// Package evolution tests what regenerating does to callers: it edits descriptions
// at random, and has apidiff judge the clients before and after. It holds only
// tests, which take further descriptions from the flag -corpus.
package evolution
