package codec

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/proto"
)

const (
	// encodingZlib is also what the SDK's own zlib codec reads and writes.
	encodingZlib = "binary/zlib"
	// compressAbove leaves ordinary payloads readable in a Web UI that has no codec endpoint.
	compressAbove = 64 << 10
	maxPlainSize  = 128 << 20
)

var errTooLarge = fmt.Errorf("a payload is larger than %d MiB before compression", maxPlainSize>>20)

func compress(payload *commonpb.Payload) (*commonpb.Payload, error) {
	if len(payload.GetData()) <= compressAbove {
		return payload, nil
	}
	plain, err := proto.Marshal(payload)
	if err != nil {
		return nil, err
	}
	if len(plain) > maxPlainSize {
		return nil, errTooLarge
	}
	var packed bytes.Buffer
	writer, err := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(plain)
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	return &commonpb.Payload{
		Metadata: map[string][]byte{converter.MetadataEncoding: []byte(encodingZlib)},
		Data:     packed.Bytes(),
	}, nil
}

func decompress(payload *commonpb.Payload) (*commonpb.Payload, error) {
	if encodingOf(payload) != encodingZlib {
		return payload, nil
	}
	reader, err := zlib.NewReader(bytes.NewReader(payload.GetData()))
	if err != nil {
		return nil, fmt.Errorf("decompress a payload: %w", err)
	}
	plain, err := io.ReadAll(io.LimitReader(reader, maxPlainSize+1))
	if err != nil {
		return nil, fmt.Errorf("decompress a payload: %w", err)
	}
	if len(plain) > maxPlainSize {
		return nil, errTooLarge
	}
	inner := &commonpb.Payload{}
	return inner, proto.Unmarshal(plain, inner)
}
