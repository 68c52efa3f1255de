package sourcetest

import (
	"errors"
	"iter"
	"net"
	"net/http"
	"strconv"
)

// errBrokenStream stands for an error that a faked stream yields.
var errBrokenStream = errors.New("the stream breaks off")

// A response is what the fake writes to the connection.
type response struct {
	status int
	header http.Header
	body   []byte
	// items, if set, replaces body. Each item is flushed as soon as it is yielded.
	items iter.Seq2[[]byte, error]
}

// write sends the response, without overwriting headers that a fault has set. It fails if an item
// cannot be encoded, but not if the client has disconnected.
func (r response) write(w http.ResponseWriter, cut bool) error {
	for name, values := range r.header {
		if w.Header()[name] == nil {
			w.Header()[name] = values
		}
	}
	switch {
	case r.items != nil:
		w.WriteHeader(r.status)
		return r.writeItems(w, cut)
	case cut && len(r.body) == 0:
		reset(w)
		return nil
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	w.WriteHeader(r.status)
	if cut {
		send(w, r.body[:len(r.body)/2])
		closeConn(w, false)
	} else {
		send(w, r.body)
	}
	return nil
}

func (r response) writeItems(w http.ResponseWriter, cut bool) (misuse error) {
	send(w, nil)
	for item, err := range r.items {
		if err != nil && !errors.Is(err, errBrokenStream) {
			misuse = err
		}
		if cut = err != nil || !send(w, item) || cut; cut {
			break
		}
	}
	if cut {
		closeConn(w, false)
	}
	return misuse
}

// send writes and flushes data, and reports whether the client is still connected.
func send(w http.ResponseWriter, data []byte) bool {
	_, err := w.Write(data)
	return err == nil && http.NewResponseController(w).Flush() == nil
}

func reset(w http.ResponseWriter) { closeConn(w, true) }

// closeConn closes the connection. An abrupt close sends a TCP reset, which may discard data that
// the client has not read yet.
func closeConn(w http.ResponseWriter, abruptly bool) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return // the connection is already closed
	}
	if tcp, ok := conn.(*net.TCPConn); ok && abruptly {
		_ = tcp.SetLinger(0) // failing that, the client sees a plain close
	}
	conn.Close()
}
