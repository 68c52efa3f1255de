// Package evolution tests how regeneration affects callers. It edits specs at random, and compares
// the clients before and after with apidiff. It holds only tests, which may import any stage of the
// generator. The -corpus flag adds real specs, and the build tag corpus adds a comparison with oasdiff.
package evolution
