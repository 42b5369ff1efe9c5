package hashing

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	gcm, usual, none := expr.Text("GCM"), expr.Text("DEFAULT"), expr.Literal(types.Binary, vector.Value{})
	bind := coerce.Returns(types.Binary, coerce.Binary, coerce.Binary, coerce.String, coerce.String, coerce.Binary)
	family.Function("aes_encrypt(data, key[, mode[, padding[, iv[, aad]]]])",
		"Encrypts data with a key of 16, 24 or 32 bytes, in mode GCM (the default), CBC or ECB. The result starts with the IV, which is random unless given.",
		coerce.Defaults(bind, gcm, usual, none, none), withCipher(encrypt), declare.Volatile)
	family.Function("aes_decrypt(data, key[, mode[, padding[, aad]]])", "Decrypts what aes_encrypt gave.",
		coerce.Defaults(bind, gcm, usual, none), withCipher(decrypt))
	family.Function("try_aes_decrypt(data, key[, mode[, padding[, aad]]])", "aes_decrypt, with NULL in place of an error.", coerce.Try("aes_decrypt"), nil)
}

// cipherMode is a way of chaining blocks, and the only padding that goes with it.
type cipherMode struct {
	padding string
	ivSize  int
}

var (
	modeGCM = cipherMode{"NONE", 12}
	modeCBC = cipherMode{"PKCS", aes.BlockSize}
	modeECB = cipherMode{"PKCS", 0}
	modes   = map[string]cipherMode{"GCM": modeGCM, "CBC": modeCBC, "ECB": modeECB}
)

// job is one row's encryption or decryption.
type job struct {
	block         cipher.Block
	mode          cipherMode
	data, iv, aad []byte
}

func withCipher(run func(dst []byte, j job) ([]byte, error)) kernel.Compiler {
	return kernel.Stateful(func() kernel.Compiler {
		blocks := kernel.Memo[cipher.Block]{Make: func(key string) (cipher.Block, error) { return aes.NewCipher([]byte(key)) }}
		return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) vector.View {
			key, name, padding := kernel.Text(args[1], i), kernel.Text(args[2], i), strings.ToUpper(kernel.Text(args[3], i))
			mode, known := modes[strings.ToUpper(name)]
			j := job{mode: mode, data: kernel.AsBytes(kernel.Text(args[0], i)), aad: kernel.AsBytes(kernel.Text(args[len(args)-1], i))}
			if len(args) == 6 {
				j.iv = kernel.AsBytes(kernel.Text(args[4], i))
			}
			switch {
			case len(key) != 16 && len(key) != 24 && len(key) != 32:
				r.Fail("INVALID_PARAMETER_VALUE", "An AES key has 16, 24 or 32 bytes, not %d.", len(key))
			case !known || padding != "DEFAULT" && padding != mode.padding:
				r.Fail("UNSUPPORTED_FEATURE", "AES has no mode %s with padding %s. Use GCM with NONE, or CBC or ECB with PKCS.", name, padding)
			case len(j.aad) > 0 && mode != modeGCM || len(j.iv) > 0 && mode == modeECB:
				r.Fail("UNSUPPORTED_FEATURE", "Only mode GCM takes authenticated data, and mode ECB takes no IV.")
			case len(j.iv) > 0 && len(j.iv) != mode.ivSize:
				r.Fail("INVALID_PARAMETER_VALUE", "An IV for mode %s has %d bytes, not %d.", name, mode.ivSize, len(j.iv))
			default:
				j.block, _ = blocks.Get(r, key)
				if out, err := run(r.Buffer, j); err == nil {
					return r.Bytes(out)
				}
				r.Fail("INVALID_PARAMETER_VALUE", "The data cannot be decrypted: it is damaged, or the key or the mode is wrong.")
			}
			return vector.View{}
		})
	})
}

func encrypt(dst []byte, j job) ([]byte, error) {
	if dst = append(dst, j.iv...); len(j.iv) == 0 {
		dst = append(dst, make([]byte, j.mode.ivSize)...)
		_, _ = rand.Read(dst) // it cannot fail
	}
	if j.mode == modeGCM {
		gcm, err := cipher.NewGCM(j.block)
		if err != nil {
			return nil, err
		}
		return gcm.Seal(dst, dst, j.data, j.aad), nil
	}
	pad := aes.BlockSize - len(j.data)%aes.BlockSize
	dst = append(dst, j.data...)
	for range pad {
		dst = append(dst, byte(pad))
	}
	iv, body := dst[:j.mode.ivSize], dst[j.mode.ivSize:]
	if j.mode == modeCBC {
		cipher.NewCBCEncrypter(j.block, iv).CryptBlocks(body, body)
		return dst, nil
	}
	for block := range slices.Chunk(body, aes.BlockSize) {
		j.block.Encrypt(block, block)
	}
	return dst, nil
}

var errDamaged = errors.New("not a whole ciphertext")

func decrypt(dst []byte, j job) ([]byte, error) {
	if len(j.data) < j.mode.ivSize {
		return nil, errDamaged
	}
	iv, body := j.data[:j.mode.ivSize], j.data[j.mode.ivSize:]
	if j.mode == modeGCM {
		gcm, err := cipher.NewGCM(j.block)
		if err != nil {
			return nil, err
		}
		return gcm.Open(dst, iv, body, j.aad)
	}
	if len(body)%aes.BlockSize != 0 {
		return nil, errDamaged
	}
	if dst = append(dst, body...); len(dst) == 0 {
		return dst, nil
	}
	if j.mode == modeCBC {
		cipher.NewCBCDecrypter(j.block, iv).CryptBlocks(dst, dst)
	} else {
		for block := range slices.Chunk(dst, aes.BlockSize) {
			j.block.Decrypt(block, block)
		}
	}
	pad := int(dst[len(dst)-1])
	if pad < 1 || pad > aes.BlockSize || bytes.Count(dst[len(dst)-pad:], dst[len(dst)-1:]) != pad {
		return nil, errDamaged
	}
	return dst[:len(dst)-pad], nil
}
