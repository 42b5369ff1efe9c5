package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"

	"github.com/minio/minio-go/v7"

	"github.com/spillway-sql/spillway/memory"
)

// partBytes is the smallest block of a budget that holds the 5 MiB that S3 asks of a part.
const partBytes = 6 << 20

// Upload is an object being written, a part at a time. Exactly one of Finish and Abandon ends it.
type Upload struct {
	client      *minio.Core
	budget      *memory.Budget
	bucket, key string
	// id is empty until there is more than one part.
	id      string
	parts   []minio.CompletePart
	pending []byte
}

// Create starts an object, and holds a block of budget until it ends.
func Create(budget *memory.Budget, path string) (*Upload, error) {
	client, err := connect()
	if err != nil {
		return nil, err
	}
	u := &Upload{client: client, budget: budget}
	u.bucket, u.key = split(path)
	block, err := budget.TryAlloc(partBytes)
	u.pending = block[:0]
	return u, err
}

// Write implements io.Writer.
func (u *Upload) Write(data []byte) (n int, err error) {
	for n < len(data) && err == nil {
		if len(u.pending) == partBytes {
			err = u.sendPart()
		}
		more := min(len(data)-n, partBytes-len(u.pending))
		u.pending, n = append(u.pending, data[n:n+more]...), n+more
	}
	return n, err
}

// checksum lets the store refuse bytes that were damaged on their way.
func (u *Upload) checksum() string {
	sum := md5.Sum(u.pending)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (u *Upload) sendPart() (err error) {
	if u.id == "" {
		if u.id, err = u.client.NewMultipartUpload(context.Background(), u.bucket, u.key, minio.PutObjectOptions{}); err != nil {
			return err
		}
	}
	part, err := u.client.PutObjectPart(context.Background(), u.bucket, u.key, u.id, len(u.parts)+1,
		bytes.NewReader(u.pending), int64(len(u.pending)), minio.PutObjectPartOptions{Md5Base64: u.checksum(), DisableContentSha256: true})
	u.parts, u.pending = append(u.parts, minio.CompletePart{PartNumber: part.PartNumber, ETag: part.ETag}), u.pending[:0]
	return err
}

// Finish makes the object appear, whole.
func (u *Upload) Finish() (err error) {
	if u.id == "" {
		_, err = u.client.PutObject(context.Background(), u.bucket, u.key, bytes.NewReader(u.pending), int64(len(u.pending)), u.checksum(), "", minio.PutObjectOptions{DisableContentSha256: true})
	} else if err = u.sendPart(); err == nil {
		_, err = u.client.CompleteMultipartUpload(context.Background(), u.bucket, u.key, u.id, u.parts, minio.PutObjectOptions{})
	}
	if err == nil {
		u.id = ""
	}
	u.Abandon()
	return err
}

// Abandon drops what was written.
func (u *Upload) Abandon() {
	if u.id != "" {
		_ = u.client.AbortMultipartUpload(context.Background(), u.bucket, u.key, u.id) // parts that stay are in no listing
	}
	u.budget.Free(u.pending[:partBytes])
	u.pending = nil
}
