package api

import (
	"bytes"
	"errors"
	"math"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/source"
)

var etcd = must.Have(New(source.Config{BaseURL: os.Getenv("SUITE_URL")}))

func put(t *testing.T, request EtcdserverpbPutRequest) (revision int64) {
	return *must.Have(etcd.Put(t.Context(), &PutParams{Body: request})).Header.Revision
}

func read(t *testing.T, request EtcdserverpbRangeRequest) *EtcdserverpbRangeResponse {
	return must.Have(etcd.Range(t.Context(), &RangeParams{Body: request}))
}

func TestARangeReturnsEveryByteThatWasPut(t *testing.T) {
	value := make([]byte, 256)
	for i := range value {
		value[i] = byte(i)
	}
	put(t, EtcdserverpbPutRequest{Key: []byte("range/\x00"), Value: []byte("first")})
	revision := put(t, EtcdserverpbPutRequest{Key: []byte("range/\xfb\xff"), Value: value})

	got := read(t, EtcdserverpbRangeRequest{
		Key: []byte("range/"), RangeEnd: []byte("range0"), Limit: new(int64(1)), SortOrder: new(RangeRequestSortOrderDescend),
	})
	if *got.Count != 2 || !*got.More || len(got.Kvs) != 1 {
		t.Fatalf("got %+v", got)
	}
	if kv := got.Kvs[0]; string(kv.Key) != "range/\xfb\xff" || !bytes.Equal(kv.Value, value) || *kv.ModRevision != revision {
		t.Errorf("got %+v", kv)
	}
}

func TestATransactionTakesTheBranchThatItsComparisonChooses(t *testing.T) {
	key := []byte("setpoint")
	revision := put(t, EtcdserverpbPutRequest{Key: key, Value: []byte("old")})
	swap := &TxnParams{Body: EtcdserverpbTxnRequest{
		Compare: []EtcdserverpbCompare{{Key: key, Target: new(CompareCompareTargetMod), Result: new(CompareCompareResultEqual),
			ModRevision: &revision}},
		Success: []EtcdserverpbRequestOp{{RequestPut: &EtcdserverpbPutRequest{Key: key, Value: []byte("new")}}},
		Failure: []EtcdserverpbRequestOp{{RequestRange: &EtcdserverpbRangeRequest{Key: key}}},
	}}
	if first := must.Have(etcd.Txn(t.Context(), swap)); first.Succeeded == nil || first.Responses[0].ResponsePut == nil {
		t.Fatalf("the first gave %+v", first)
	}
	// The gateway leaves out what is false.
	if second := must.Have(etcd.Txn(t.Context(), swap)); second.Succeeded != nil ||
		string(second.Responses[0].ResponseRange.Kvs[0].Value) != "new" {
		t.Errorf("the second gave %+v", second)
	}
}

func TestALeaseKeepsAnIDThatAFloatWouldRoundAndTakesItsKeyWithIt(t *testing.T) {
	id, key := int64(math.MaxInt64-1), []byte("leased")
	lease := must.Have(etcd.LeaseGrant(t.Context(),
		&LeaseGrantParams{Body: EtcdserverpbLeaseGrantRequest{ID: &id, TTL: new(int64(600))}}))
	put(t, EtcdserverpbPutRequest{Key: key, Lease: lease.ID})
	life := must.Have(etcd.LeaseTimeToLive(t.Context(),
		&LeaseTimeToLiveParams{Body: EtcdserverpbLeaseTimeToLiveRequest{ID: &id, Keys: new(true)}}))
	if *life.ID != id || *life.GrantedTTL != 600 || len(life.Keys) != 1 || !bytes.Equal(life.Keys[0], key) {
		t.Errorf("got %+v", life)
	}
	must.Have(etcd.LeaseRevoke(t.Context(), &LeaseRevokeParams{Body: EtcdserverpbLeaseRevokeRequest{ID: &id}}))
	if left := read(t, EtcdserverpbRangeRequest{Key: key}); len(left.Kvs) != 0 {
		t.Errorf("got %+v", left.Kvs)
	}
}

// The spec declares no error, so the caller supplies a type for the gateway's error body.
func TestAnErrorHasItsStatusAndItsBody(t *testing.T) {
	_, err := etcd.Put(t.Context(), &PutParams{Body: EtcdserverpbPutRequest{Key: []byte("orphan"), Lease: new(int64(404))}})
	failure, ok := errors.AsType[*source.Error](err)
	if !ok || failure.StatusCode != http.StatusNotFound || failure.Attempts != 1 || !strings.Contains(err.Error(), "lease not found") {
		t.Fatalf("got %v", err)
	}
	const grpcNotFound = 5
	if body, _ := source.ErrorBody[struct {
		Code int `json:"code"`
	}](err); body.Code != grpcNotFound {
		t.Errorf("got %+v from %s", body, failure.Body)
	}
}
