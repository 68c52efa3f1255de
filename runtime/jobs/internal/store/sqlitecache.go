package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
)

// maxCachedStatements is well above the number of statements that the store and River repeat.
const maxCachedStatements = 256

// A sqliteConn is the part of the SQLite driver's connection that database/sql needs.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A cachingConnector makes connections that keep their prepared statements, as pgx does by itself.
// Parsing a statement takes SQLite several times as long as running it.
type cachingConnector struct{ driver.Connector }

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	full, ok := conn.(sqliteConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the SQLite driver's %T lacks a method", conn), conn.Close())
	}
	return &cachingConn{full, map[string]sqliteStmt{}}, nil
}

type cachingConn struct {
	sqliteConn
	// idle holds the statements that are not in use, by their text.
	idle map[string]sqliteStmt
}

func (c *cachingConn) take(ctx context.Context, query string) (sqliteStmt, error) {
	if stmt, found := c.idle[query]; found {
		delete(c.idle, query)
		return stmt, nil
	}
	prepared, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	stmt, ok := prepared.(sqliteStmt)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the SQLite driver's %T lacks a method", prepared), prepared.Close())
	}
	return stmt, nil
}

// put keeps a statement that has ended with err, unless it failed. It returns err.
func (c *cachingConn) put(query string, stmt sqliteStmt, err error) error {
	if err != nil || c.idle[query] != nil {
		_ = stmt.Close() // closing only repeats the statement's error
		return err
	}
	if len(c.idle) == maxCachedStatements {
		c.closeIdle()
	}
	c.idle[query] = stmt
	return nil
}

func (c *cachingConn) closeIdle() {
	for _, stmt := range c.idle {
		_ = stmt.Close() // it ended without an error
	}
	clear(c.idle)
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := stmt.ExecContext(ctx, args)
	return result, c.put(query, stmt, err)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, args)
	if err != nil {
		return nil, c.put(query, stmt, err)
	}
	return &cachedRows{rows, c, query, stmt}, nil
}

func (c *cachingConn) Close() error {
	c.closeIdle()
	return c.sqliteConn.Close()
}

// cachedRows return their statement to the cache when they are closed.
type cachedRows struct {
	driver.Rows
	conn  *cachingConn
	query string
	stmt  sqliteStmt
}

func (r *cachedRows) Close() error { return r.conn.put(r.query, r.stmt, r.Rows.Close()) }
