package s3_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/source"
)

const accessKey, secretKey = "test-access", "test-secret"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// startStore starts SeaweedFS on loopback with the bucket "lake", and returns its address.
func startStore(t *testing.T) string {
	program, err := exec.LookPath(cmp.Or(os.Getenv("SPILLWAY_WEED"), "weed"))
	if err != nil {
		t.Skip("needs SeaweedFS: put weed on PATH, or name it in SPILLWAY_WEED")
	}
	dir, port := t.TempDir(), freePort(t)
	config := filepath.Join(dir, "s3.json")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `{"identities":[{"name":"test","credentials":[{"accessKey":%q,"secretKey":%q}],"actions":["Admin","Read","Write","List"]}]}`, accessKey, secretKey), 0o600))
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=32",
		"-s3", "-s3.config=" + config, "-s3.port=" + port, "-s3.port.grpc=" + freePort(t), "-s3.port.iceberg=0",
	}
	for _, role := range []string{"master", "volume", "filer"} {
		args = append(args, "-"+role+".port="+freePort(t), "-"+role+".port.grpc="+freePort(t))
	}
	var log bytes.Buffer
	server := exec.Command(program, args...)
	server.Dir, server.Stderr = dir, &log
	check(t, server.Start())
	stop := func() { _, _ = server.Process.Kill(), server.Wait() }
	t.Cleanup(stop)
	client, err := minio.New("127.0.0.1:"+port, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), MaxRetries: 1})
	check(t, err)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err = client.MakeBucket(context.Background(), "lake", minio.MakeBucketOptions{}); err == nil {
			return "127.0.0.1:" + port
		} else if time.Now().After(deadline) {
			stop()
			t.Fatalf("%v\n%s", err, &log)
		}
	}
}

func TestObjects(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": secretKey, "AWS_SESSION_TOKEN": "", "AWS_REGION": "us-east-1",
	} {
		t.Setenv(name, value)
	}
	// The proxy counts reads, and can refuse one or cut it short.
	var gets atomic.Int32
	var refuse, cut atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: startStore(t)})
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.StatusCode == http.StatusPartialContent && gets.Add(1) > 0 && cut.Swap(false) {
			r.Body = struct {
				io.Reader
				io.Closer
			}{io.LimitReader(r.Body, 1<<20), r.Body}
		}
		return nil
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refuse.Swap(false) {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	defer front.Close()
	t.Setenv("AWS_ENDPOINT_URL_S3", front.URL)
	budget := memory.NewRoot(16<<20, slog.New(slog.DiscardHandler))
	defer budget.Close()
	put := func(t *testing.T, path string, data []byte) {
		out, err := source.NewOutputs().Create(budget, path)
		check(t, err)
		_, err = out.Write(data)
		check(t, cmp.Or(err, out.Finish()))
	}

	t.Run("parts, merged reads, retries and versions", func(t *testing.T) {
		data := bytes.Repeat([]byte("0123456789abcde"), 1<<20)
		put(t, "s3://lake/new", data)
		check(t, source.Move("s3://lake/new", "s3://lake/big"))
		check(t, source.Move("s3://lake/new", "s3://lake/big"))
		file, err := source.Stat("s3://lake/big")
		check(t, err)
		contents, err := source.Open(file)
		check(t, err)
		source.ReadAhead(contents, budget)
		gets.Store(0)
		for at, piece := 0, make([]byte, 1000); at < 100000; at += 2000 {
			if _, err := contents.ReadAt(piece, int64(at)); err != nil || !bytes.Equal(piece, data[at:at+1000]) || gets.Load() != 1 {
				t.Fatalf("at %d after %d requests: %v", at, gets.Load(), err)
			}
		}
		refuse.Store(true)
		cut.Store(true)
		if got, err := io.ReadAll(source.Stream(contents, 0, file.Size)); err != nil || !bytes.Equal(got, data) {
			t.Fatal(len(got), err)
		}
		put(t, "s3://lake/big", bytes.ToUpper(data))
		if budget.Used() == 0 {
			t.Error("what was read ahead is not counted")
		}
		_, err = contents.ReadAt(make([]byte, 1), 1<<20)
		if check(t, contents.Close()); err == nil || !strings.Contains(err.Error(), "changed") || budget.Used() != 0 {
			t.Error(err, budget.Used())
		}
	})
	t.Run("a table of more than one page of objects", func(t *testing.T) {
		for i := range 1005 {
			put(t, fmt.Sprintf("s3://lake/t/%04d.csv", i), fmt.Appendf(nil, "n\n%d\n", i))
		}
		put(t, "s3://lake/t/_SUCCESS", nil)
		directory := storage.NewConfinedDirectory("", "s3a://lake/t/")
		if files, err := directory.List("s3://lake/t"); err != nil || len(files) != 1005 {
			t.Fatal(len(files), err)
		}
		table, err := directory.Path("csv", "s3a://lake/t/100?.csv")
		check(t, err)
		if rows, err := storage.NewStatistics(budget).Rows(table); err != nil || rows != 5 || table.Columns[0].Name != "n" {
			t.Error(rows, table.Columns, err)
		}
		for _, path := range []string{"s3://lake/big", "s3://lake/t*", "s3://lake/t/../big", "s3://other/t"} {
			if _, err := directory.Path("csv", path); err == nil || !strings.Contains(err.Error(), "PATH_NOT_") {
				t.Error(path, err)
			}
		}
	})
}
