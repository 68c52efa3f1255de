// Package evolution tests how regeneration affects callers. It edits specs at random, and compares
// the clients before and after with apidiff. It holds only tests, which may import any stage of the
// generator. The -corpus flag adds real specs.
package evolution
