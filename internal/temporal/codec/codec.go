// Package codec decides how payloads are stored in Temporal: compressed when large,
// and encrypted when REFIT_CODEC_KEYS is set.
package codec

import (
	"sync/atomic"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
)

// KeysVariable names the environment variable that holds the encryption keys.
const KeysVariable = "REFIT_CODEC_KEYS"

// Codec is a converter.PayloadCodec. The zero value compresses and does not encrypt.
type Codec struct {
	keys     keyring
	withheld atomic.Int64
}

// New returns a codec for keys, which is the value of REFIT_CODEC_KEYS and may be empty.
func New(keys string) (*Codec, error) {
	ring, err := parseKeys(keys)
	if err != nil {
		return nil, err
	}
	return &Codec{keys: ring}, nil
}

// Encrypts reports whether new payloads are encrypted.
func (c *Codec) Encrypts() bool { return len(c.keys) > 0 }

// DataConverter returns the SDK's default converter behind this codec.
func (c *Codec) DataConverter() converter.DataConverter {
	return converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), c)
}

// FailureConverter returns a converter that encrypts failure text along with the payloads.
func (c *Codec) FailureConverter() converter.FailureConverter {
	return temporal.NewDefaultFailureConverter(temporal.DefaultFailureConverterOptions{
		DataConverter:          c.DataConverter(),
		EncodeCommonAttributes: c.Encrypts(),
	})
}

// Encode compresses, then encrypts.
func (c *Codec) Encode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	return transform(payloads, compress, c.keys.encrypt)
}

// Decode undoes Encode. A payload that was stored plain passes through.
func (c *Codec) Decode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	return transform(payloads, c.keys.decrypt, decompress)
}

type step func(*commonpb.Payload) (*commonpb.Payload, error)

func transform(payloads []*commonpb.Payload, steps ...step) ([]*commonpb.Payload, error) {
	result := make([]*commonpb.Payload, len(payloads))
	for i, payload := range payloads {
		for _, apply := range steps {
			var err error
			if payload, err = apply(payload); err != nil {
				return nil, err
			}
		}
		result[i] = payload
	}
	return result, nil
}

func encodingOf(payload *commonpb.Payload) string {
	return string(payload.GetMetadata()[converter.MetadataEncoding])
}
