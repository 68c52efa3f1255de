package codec

import "testing"

// UseSmallShares makes helpers work on documents of a few hundred bytes, until the test ends.
func UseSmallShares(tb testing.TB) {
	long, least, most := longArray, minShare, maxShare
	tb.Cleanup(func() { longArray, minShare, maxShare = long, least, most })
	longArray, minShare, maxShare = 16, 8, 4096
}
