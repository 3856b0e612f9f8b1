package telemetry

import (
	"strings"
	"testing"
)

// Left to themselves, the SDK's exporters would send these to localhost. This makes no span, so nothing is sent.
func TestNoExporterWithoutAUsableEndpoint(t *testing.T) {
	tests := []struct{ variable, value, complaint string }{
		{"OTEL_SERVICE_NAME", "gateway", ""},
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", ""},
		{"OTEL_TRACES_EXPORTER", "otlp", "no default collector"},
		{"OTEL_EXPORTER_OTLP_ENDPOINT", "collector.invalid:4318", "not an http or https URL"},
		{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://me:password@", "not an http or https URL"},
	}
	for _, tt := range tests {
		t.Run(tt.variable, func(t *testing.T) {
			t.Setenv(tt.variable, tt.value)
			exporter, err := newExporter(t.Context())
			if exporter != nil || (err == nil) != (tt.complaint == "") {
				t.Fatalf("newExporter = %v, %v; want none, and the complaint %q", exporter, err, tt.complaint)
			}
			if err != nil && (!strings.Contains(err.Error(), tt.complaint) || strings.Contains(err.Error(), "password")) {
				t.Errorf("the error is %q, want %q and no password", err, tt.complaint)
			}
		})
	}
}
