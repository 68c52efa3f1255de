package jobs

import "database/sql"

// DB lets a test look at the tables, and do to them what a fault would.
func DB(n *Node) *sql.DB { return n.store.db }
