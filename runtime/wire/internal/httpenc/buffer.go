package httpenc

import (
	"bytes"
	"sync"
)

// buffers saves each long text from growing a new buffer step by step.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

const maxPooledBuffer = 32 << 20

// bufferedBytes calls write with a pooled buffer. It returns a copy, because net/http may still read
// a body after the call has returned.
func bufferedBytes(write func([]byte) ([]byte, error)) ([]byte, error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data, err := write((*buffer)[:0])
	if err != nil || cap(data) > maxPooledBuffer {
		return data, err
	}
	*buffer = data
	return bytes.Clone(data), nil
}

// bufferedString is like bufferedBytes, for a query or a header.
func bufferedString(write func([]byte) ([]byte, error)) (string, error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data, err := write((*buffer)[:0])
	if err == nil && cap(data) <= maxPooledBuffer {
		*buffer = data
	}
	return string(data), err
}
