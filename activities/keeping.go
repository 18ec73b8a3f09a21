package activities

import (
	"context"

	"github.com/refit/refit/internal/model"
)

// SetPoolKeeping is SetPool for a wish with keepLabels or keepTaints. An older worker
// would remove what those keep, so it has a name that such a worker refuses.
func (a *Activities) SetPoolKeeping(ctx context.Context, in model.PoolRef) (model.PoolWritten, error) {
	return a.SetPool(ctx, in)
}
