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

// response is an answer as it goes on the wire.
type response struct {
	status int
	header http.Header
	body   []byte
	// items, if set, takes the place of body, and each is sent as it comes.
	items iter.Seq2[[]byte, error]
}

// write keeps the headers that a fault has set. A client that has hung up is no
// error; an item that cannot be encoded is.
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
		hangUp(w, false)
	} else {
		send(w, r.body)
	}
	return nil
}

func (r response) writeItems(w http.ResponseWriter, cut bool) (mistake error) {
	send(w, nil)
	for item, err := range r.items {
		if err != nil && !errors.Is(err, errBrokenStream) {
			mistake = err
		}
		if cut = err != nil || !send(w, item) || cut; cut {
			break
		}
	}
	if cut {
		hangUp(w, false)
	}
	return mistake
}

// send reports whether the client is still there.
func send(w http.ResponseWriter, data []byte) bool {
	_, err := w.Write(data)
	return err == nil && http.NewResponseController(w).Flush() == nil
}

func reset(w http.ResponseWriter) { hangUp(w, true) }

// hangUp closes the connection. Doing so abruptly sends a TCP reset, which may
// discard what the client has not yet read.
func hangUp(w http.ResponseWriter, abruptly bool) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return // it is gone already
	}
	if tcp, ok := conn.(*net.TCPConn); ok && abruptly {
		_ = tcp.SetLinger(0) // failing that, the client sees a plain close
	}
	conn.Close()
}
