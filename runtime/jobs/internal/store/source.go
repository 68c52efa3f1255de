package store

import "context"

// Shares returns how the limits of the source at an address are shared, or "" if they are not in
// use. It also returns the current time.
func (s *Store) Shares(ctx context.Context, address string) (shares string, now Time, err error) {
	err = s.DB.QueryRowContext(ctx, `SELECT coalesce((SELECT shares FROM sturdy_source WHERE address = $1), ''), `+s.Clock, address).
		Scan(&shares, &now)
	return shares, now, err
}

// SwapShares replaces what [Store.Shares] returns, if that is still old. It is one statement, so a
// node that freezes holds no lock that could keep the others from renewing their leases.
func (s *Store) SwapShares(ctx context.Context, address, old, shares string) (swapped bool, err error) {
	var changed int64
	switch {
	case old == "":
		changed, err = s.exec(ctx, `INSERT INTO sturdy_source (address, shares) VALUES ($1, $2) ON CONFLICT DO NOTHING`, address, shares)
	case shares == "":
		changed, err = s.exec(ctx, `DELETE FROM sturdy_source WHERE address = $1 AND shares = $2`, address, old)
	default:
		changed, err = s.exec(ctx, `UPDATE sturdy_source SET shares = $3 WHERE address = $1 AND shares = $2`, address, old, shares)
	}
	return changed > 0, err
}
