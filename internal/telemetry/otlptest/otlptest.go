// Package otlptest is an OTLP receiver on loopback, for tests.
package otlptest

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// A Receiver takes spans over HTTP and gRPC at one address.
type Receiver struct {
	collector.UnimplementedTraceServiceServer
	URL string

	mu    sync.Mutex
	spans []Span
	raw   strings.Builder
}

// A Span is a span with its ids in hexadecimal and its values as text.
type Span struct {
	Name, Kind          string
	Trace, ID, Parent   string
	Start, End          uint64
	Failed              bool
	Attributes, Service map[string]string
}

// Start runs a receiver until the test ends.
func Start(t testing.TB) *Receiver {
	r, rpc := &Receiver{}, grpc.NewServer()
	collector.RegisterTraceServiceServer(rpc, r)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.note(fmt.Sprintln(request.URL.Path, request.Header))
		if strings.HasPrefix(request.Header.Get("Content-Type"), "application/grpc") {
			rpc.ServeHTTP(w, request)
			return
		}
		body, _ := io.ReadAll(request.Body) // A body that is cut short does not decode.
		if export := new(collector.ExportTraceServiceRequest); proto.Unmarshal(body, export) == nil {
			_, _ = r.Export(request.Context(), export) // It never fails.
		} else {
			r.note(string(body))
		}
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Receiver) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.raw.WriteString(text)
}

// Export keeps the spans.
func (r *Receiver) Export(_ context.Context, export *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	r.note(export.String())
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, resource := range export.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, s := range scope.Spans {
				r.spans = append(r.spans, Span{
					Name: s.Name, Kind: strings.TrimPrefix(s.Kind.String(), "SPAN_KIND_"),
					Trace: hex.EncodeToString(s.TraceId), ID: hex.EncodeToString(s.SpanId), Parent: hex.EncodeToString(s.ParentSpanId),
					Start: s.StartTimeUnixNano, End: s.EndTimeUnixNano, Failed: s.Status.GetCode().String() == "STATUS_CODE_ERROR",
					Attributes: texts(s.Attributes), Service: texts(resource.Resource.GetAttributes()),
				})
			}
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

// Spans returns the spans that came as protocol buffers, in the order of their arrival.
func (r *Receiver) Spans() []Span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.spans)
}

// Everything returns all that arrived, with its paths and headers, as text.
func (r *Receiver) Everything() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.raw.String()
}

func texts(attributes []*common.KeyValue) map[string]string {
	values := map[string]string{}
	for _, a := range attributes {
		values[a.Key] = text(a.Value)
	}
	return values
}

func text(value *common.AnyValue) string {
	switch v := value.Value.(type) {
	case *common.AnyValue_BoolValue:
		return fmt.Sprint(v.BoolValue)
	case *common.AnyValue_IntValue:
		return fmt.Sprint(v.IntValue)
	case *common.AnyValue_DoubleValue:
		return fmt.Sprint(v.DoubleValue)
	case *common.AnyValue_ArrayValue:
		var items []string
		for _, item := range v.ArrayValue.GetValues() {
			items = append(items, text(item))
		}
		return strings.Join(items, ",")
	}
	return value.GetStringValue()
}
