package rancher

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/rest"
)

func parse[T any](t *testing.T, text string) (parsed T) {
	require.NoError(t, rest.Decode([]byte(text), &parsed))
	return parsed
}

func TestSettingsAreComparedAsValuesAndMetByMerging(t *testing.T) {
	const live = `{"n":1000,"s":"3","m":{"a":1,"b":{"c":true}},"l":[{"x":1,"y":2}]}`
	for text, want := range map[string][]string{
		`{"n":1e3,"m":{"b":{"c":true}},"l":[{"y":2.0,"x":1}]}`: nil,
		`{"s":3,"n":"1000"}`:      {"n", "s"},
		`{"m":{"b":{"c":false}}}`: {"m"},
		`{"l":[{"x":1}]}`:         {"l"},
		`{"new":null,"s":{}}`:     {"new", "s"},
		`{"m":7,"l":"x"}`:         {"l", "m"},
	} {
		wanted, have := parse[document](t, text), parse[document](t, live)
		assert.Equal(t, want, unmet(wanted, have), text)
		assert.Empty(t, unmet(wanted, merge(have, wanted)), text)
		assert.Equal(t, parse[document](t, live), have, "merging changed its input")
	}
}

func TestBlankerHidesEachFormOfAValue(t *testing.T) {
	blank := blanker(parse[document](t, `{"a":["pass","password-2"],"b":{"q":"say \"hi\"","pem":"line-one\nline-two"},"pin":902731,"on":"1"}`))
	assert.Equal(t, `[hidden] [hidden] [hidden] [hidden] [hidden] code 1`, blank.Replace(`password-2 cGFzcw== say \"hi\" line-two 902731 code 1`))
}

func TestOperationStandsInForAnAppThatLags(t *testing.T) {
	op := parse[operation](t, `{"metadata":{"name":"op","namespace":"ns","creationTimestamp":"2026-01-05T10:00:00Z"},
		"status":{"action":"upgrade","releaseName":"own","command":["helm","upgrade","--version=2.0.0+up4","own","/home/shell/helm/k8s-logs-2.0.0-up4.tgz"]}}`)
	held := inventory{operations: []operation{op}}
	assert.Nil(t, held.newestWithoutApp(fleet.Addon{Name: "k8s"}))
	require.NotNil(t, held.newestWithoutApp(fleet.Addon{Name: "k8s-logs"}))

	deployed := func(version, at string) *app {
		return new(parse[app](t, `{"spec":{"info":{"status":"deployed","lastDeployed":`+at+`},"chart":{"metadata":{"version":"`+version+`"}}}}`))
	}
	for name, test := range map[string]struct {
		app  *app
		age  time.Duration
		want model.Health
	}{
		"no app yet":       {nil, time.Second, model.Progressing},
		"no app ever":      {nil, time.Minute, model.Absent},
		"old version":      {deployed("1.0.0", "null"), time.Second, model.Progressing},
		"old revision":     {deployed("2.0.0+up4", `"2026-01-01T00:00:00Z"`), time.Second, model.Progressing},
		"caught up":        {deployed("2.0.0+up4", `"2026-01-05T10:00:01Z"`), time.Second, model.Healthy},
		"the pod vanished": {deployed("1.0.0", "null"), time.Minute, model.Healthy},
	} {
		assert.Equal(t, test.want, subject{app: test.app, operation: &op}.addon(op.Metadata.Created.Add(test.age)).Health, name)
	}
}
