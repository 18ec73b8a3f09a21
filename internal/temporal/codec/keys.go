package codec

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/proto"
)

const (
	encodingEncrypted = "binary/encrypted"
	metadataKeyID     = "encryption-key-id"
)

var keyID = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

type key struct {
	id     string
	cipher cipher.AEAD
}

// keyring holds every key that may decrypt. The first one encrypts.
type keyring []key

// parseKeys names a bad entry by its position, since any part of it may be the secret.
func parseKeys(text string) (keyring, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var ring keyring
	for i, entry := range strings.Split(strings.TrimRight(text, ", \r\n"), ",") {
		parsed, err := parseKey(entry)
		if err == nil && ring.index(parsed.id) >= 0 {
			err = errors.New("repeats the ID of an earlier one")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: entry %d %w; make one with: echo \"key%d:$(openssl rand -base64 32)\"", KeysVariable, i+1, err, i+1)
		}
		ring = append(ring, parsed)
	}
	return ring, nil
}

func parseKey(entry string) (key, error) {
	id, encoded, found := strings.Cut(entry, ":")
	if !found {
		return key{}, errors.New("is not of the form id:base64key")
	}
	if id = strings.TrimSpace(id); !keyID.MatchString(id) {
		return key{}, errors.New("needs an ID of 1 to 64 letters, digits, dots, dashes or underscores")
	}
	secret, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(encoded), "="))
	if err != nil {
		return key{}, errors.New("has a key that is not base64")
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return key{}, fmt.Errorf("has a key of %d bytes, where AES takes 16, 24 or 32", len(secret))
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return key{id: id, cipher: gcm}, err
}

func (r keyring) index(id string) int {
	return slices.IndexFunc(r, func(k key) bool { return k.id == id })
}

func (r keyring) encrypt(payload *commonpb.Payload) (*commonpb.Payload, error) {
	// A nil hides nothing, and the server has to recognise it: that is how a memo is cleared.
	if len(r) == 0 || encodingOf(payload) == converter.MetadataEncodingNil {
		return payload, nil
	}
	plain, err := proto.Marshal(payload)
	if err != nil {
		return nil, err
	}
	return &commonpb.Payload{
		Metadata: map[string][]byte{
			converter.MetadataEncoding: []byte(encodingEncrypted),
			metadataKeyID:              []byte(r[0].id),
		},
		Data: r[0].cipher.Seal(nil, nil, plain, nil),
	}, nil
}

func (r keyring) decrypt(payload *commonpb.Payload) (*commonpb.Payload, error) {
	if encodingOf(payload) != encodingEncrypted {
		return payload, nil
	}
	id := string(payload.GetMetadata()[metadataKeyID])
	i := r.index(id)
	if i < 0 {
		return nil, fmt.Errorf("the run's data is encrypted with the key %q: add that key to %s", id, KeysVariable)
	}
	plain, err := r[i].cipher.Open(nil, nil, payload.GetData(), nil)
	if err != nil {
		return nil, fmt.Errorf("the key %q in %s does not decrypt the run's data: restore the key that first had this ID", id, KeysVariable)
	}
	inner := &commonpb.Payload{}
	return inner, proto.Unmarshal(plain, inner)
}
