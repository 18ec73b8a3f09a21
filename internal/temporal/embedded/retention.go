package embedded

import (
	"cmp"
	"context"
	"time"

	persistencespb "go.temporal.io/server/api/persistence/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
)

// DefaultRetention covers a year's record, and the weeks that its audit takes.
const DefaultRetention = 400 * 24 * time.Hour

// setRetention edits the namespace before the server starts, as a running one would take seconds to heed it.
// With no wish it only ever lengthens, so that a start which forgets the flag loses no record.
func (f *folder) setRetention(ctx context.Context, wish time.Duration) error {
	db, err := f.openDatabase()
	if err != nil {
		return err
	}
	defer db.Close()
	var data []byte
	if err := db.QueryRowContext(ctx, "SELECT data FROM namespaces WHERE name = ?", namespace).Scan(&data); err != nil {
		return err
	}
	var stored persistencespb.NamespaceDetail
	if err := proto.Unmarshal(data, &stored); err != nil {
		return err
	}
	had := stored.GetConfig().GetRetention().AsDuration()
	retention := cmp.Or(wish, max(had, DefaultRetention))
	if retention == had {
		return nil
	}
	stored.Config.Retention = durationpb.New(retention)
	if data, err = proto.Marshal(&stored); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "UPDATE namespaces SET data = ? WHERE name = ?", data, namespace)
	return err
}
