// Package s3 lists, reads and writes objects in S3 and compatible stores.
//
// The store and the credentials come from AWS's usual environment variables and files.
// An object's ETag is its version, and every read is pinned to it.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/spillway-sql/spillway/catalog"
)

const (
	scheme = "s3://"
	// attempts is how often a request, or a transfer that breaks off, is tried.
	attempts = 6
	// credentialsPatience bounds the wait for a metadata service that may not exist.
	credentialsPatience = 2 * time.Second
	// maxCopyBytes is the most that one request can copy.
	maxCopyBytes = 5 << 30
)

// Is reports whether path names objects.
func Is(path string) bool {
	return strings.HasPrefix(path, scheme) || strings.HasPrefix(path, "s3a://")
}

// Clean returns a path for which Is holds in its one spelling.
func Clean(path string) (string, error) {
	_, rest, _ := strings.Cut(path, "://")
	rest = strings.TrimRight(rest, "/")
	// Some stores resolve these, which would lead out of an allowed prefix.
	if slices.ContainsFunc(strings.Split(rest, "/"), func(name string) bool { return name == "" || name == "." || name == ".." }) {
		return "", errors.New("an S3 path is s3://bucket/key, and no name in it is empty, `.` or `..`")
	}
	return scheme + rest, nil
}

func split(path string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(path, scheme), "/")
	return bucket, key
}

// connect makes the process's client when it is first needed.
var connect = sync.OnceValues(func() (*minio.Core, error) {
	address := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("AWS_ENDPOINT_URL must start with http:// or https://")
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	// Roles of containers and web identities need no instance metadata.
	hasRole := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
	if hasRole || !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{Client: &http.Client{Timeout: credentialsPatience}})
	}
	return minio.NewCore(endpoint.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: endpoint.Scheme == "https",
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: attempts,
	})
})

var errChanged = errors.New("it changed while the query ran")

// plain returns the errors that callers tell apart in their usual form.
func plain(err error) error {
	switch minio.ToErrorResponse(err).Code {
	case minio.NoSuchKey:
		return fs.ErrNotExist
	case minio.PreconditionFailed:
		return errChanged
	}
	return err
}

// Stat returns the current version of an object, or fs.ErrNotExist.
func Stat(path string) (catalog.File, error) {
	client, err := connect()
	bucket, key := split(path)
	if err != nil || key == "" {
		return catalog.File{}, cmp.Or(err, fs.ErrNotExist)
	}
	info, err := client.StatObject(context.Background(), bucket, key, minio.StatObjectOptions{})
	return catalog.File{Path: path, Size: info.Size, Version: info.ETag}, plain(err)
}

// List returns the objects whose paths start with prefix, in order.
func List(prefix string) (files []catalog.File, err error) {
	client, err := connect()
	if err != nil {
		return nil, err
	}
	bucket, key := split(prefix)
	for info := range client.ListObjectsIter(context.Background(), bucket, minio.ListObjectsOptions{Prefix: key, Recursive: true}) {
		if info.Err != nil {
			return nil, info.Err
		}
		// Some tools mark a folder with an empty object.
		if !strings.HasSuffix(info.Key, "/") {
			files = append(files, catalog.File{Path: scheme + bucket + "/" + info.Key, Size: info.Size, Version: info.ETag})
		}
	}
	slices.SortFunc(files, func(f, g catalog.File) int { return strings.Compare(f.Path, g.Path) })
	return files, nil
}

// Move copies an object inside the store and removes it. It does nothing if there is none at from.
func Move(from, to string) error {
	file, err := Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	client, _ := connect() // Stat has connected
	var source minio.CopySrcOptions
	var target minio.CopyDestOptions
	source.Bucket, source.Object = split(from)
	if target.Bucket, target.Object = split(to); file.Size > maxCopyBytes {
		_, err = client.ComposeObject(context.Background(), target, source)
	} else {
		_, err = client.Client.CopyObject(context.Background(), target, source)
	}
	if err != nil {
		if _, gone := Stat(from); errors.Is(gone, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	return client.RemoveObject(context.Background(), source.Bucket, source.Object, minio.RemoveObjectOptions{})
}

// RemoveAll removes the objects under a folder.
func RemoveAll(folder string) error {
	files, err := List(folder + "/")
	for _, file := range files {
		client, _ := connect() // List has connected
		bucket, key := split(file.Path)
		if err := client.RemoveObject(context.Background(), bucket, key, minio.RemoveObjectOptions{}); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return err
}
