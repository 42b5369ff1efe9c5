package node

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyHealthBeyondLoopback(t *testing.T) {
	for listening, usage := range map[string]int{"127.0.0.1": http.StatusOK, "0.0.0.0": http.StatusNotFound, "::": http.StatusNotFound} {
		pages := new(server).pages(func() bool { return false }, net.ParseIP(listening))
		for path, want := range map[string]int{"/healthz": http.StatusOK, "/readyz": http.StatusServiceUnavailable, "/usage": usage} {
			answer := httptest.NewRecorder()
			if pages.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil)); answer.Code != want {
				t.Errorf("listening on %s, %s gives %d, want %d", listening, path, answer.Code, want)
			}
		}
	}
}
