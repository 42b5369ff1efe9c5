package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"
)

const headerTimeout = 10 * time.Second

// usage is what GET /usage answers.
type usage struct {
	Goroutines int `json:"goroutines"`
	// Stacks is the goroutine profile, as text.
	Stacks string `json:"stacks"`
	// MemoryBytes is how much of a worker's budget is in use.
	MemoryBytes int64 `json:"memory_bytes"`
}

// serveHealth announces the server, and answers on --http until stop is called.
func (s *server) serveHealth(ready func() bool) (stop func()) {
	web := &http.Server{Handler: s.pages(ready, s.httpListener.Addr().(*net.TCPAddr).IP), ReadHeaderTimeout: headerTimeout, IdleTimeout: headerTimeout}
	go func() { _ = web.Serve(s.httpListener) }()
	s.log.Info("listening", "address", s.advertise, "http", s.httpListener.Addr().String())
	return func() { _ = web.Close() }
}

// pages asks for no token, and so has nothing but health unless only this machine can reach it.
func (s *server) pages(ready func() bool, listening net.IP) http.Handler {
	pages := http.NewServeMux()
	for path, healthy := range map[string]func() bool{"/healthz": func() bool { return true }, "/readyz": ready} {
		pages.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			if !healthy() {
				http.Error(w, "not ready", http.StatusServiceUnavailable)
				return
			}
			_, _ = fmt.Fprintln(w, "ok")
		})
	}
	if !listening.IsLoopback() {
		return pages
	}
	pages.HandleFunc("GET /usage", func(w http.ResponseWriter, _ *http.Request) {
		var stacks strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // A Builder never fails.
		now := usage{Goroutines: runtime.NumGoroutine(), Stacks: stacks.String()}
		if s.memoryInUse != nil {
			now.MemoryBytes = s.memoryInUse()
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(now)
	})
	return pages
}

// reachableAddress returns listener's address or, if it listens on all, the machine's first beyond loopback.
func reachableAddress(listener net.Listener) (string, error) {
	own := listener.Addr().(*net.TCPAddr)
	if !own.IP.IsUnspecified() {
		return own.String(), nil
	}
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			return (&net.TCPAddr{IP: network.IP, Port: own.Port}).String(), nil
		}
	}
	return "", errors.Join(errors.New("this machine has no address beyond loopback; give --advertise"), err)
}
