package simulator

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
)

// helmRecord finds the revision that the path's secret holds.
func (c *call) helmRecord() object {
	for _, a := range c.cluster.addons {
		for i, app := range append(slices.Clone(a.earlier), a.at(c.now)) {
			age := len(a.earlier) - i
			revision := a.revision - age
			if a.unlisted(c.now) && age > 0 || app.Health == Absent || app.Namespace != c.PathValue("namespace") ||
				c.PathValue("secret") != fmt.Sprintf("sh.helm.release.v1.%s.v%d", app.Release, revision) {
				continue
			}
			status, description := helmStatus(app)
			record := object{"name": app.Release, "namespace": app.Namespace, "version": revision, "info": object{"status": status, "description": description}}
			record["chart"] = object{"metadata": object{"name": app.Name, "version": app.Version}}
			if len(app.Values) > 0 {
				record["config"] = app.Values
			}
			return record
		}
	}
	return nil
}

func (s *Simulator) getReleaseSecret(c *call) reply {
	namespace, name, record := c.PathValue("namespace"), c.PathValue("secret"), c.helmRecord()
	if record == nil {
		return notFound("secret " + name)
	}
	data := object{}
	if c.query("includeHelmData") == "true" && !s.world.Rancher.ValuesInApps {
		data["release"] = record
	}
	return ok(object{"id": namespace + "/" + name, "type": "secret", "metadata": object{"name": name, "namespace": namespace}, "data": data})
}

// getPackedSecret answers as Kubernetes does, whose base64 goes on top of Helm's own.
func getPackedSecret(c *call) reply {
	record := c.helmRecord()
	if record == nil {
		return notFound("secret " + c.PathValue("secret"))
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = json.NewEncoder(zipper).Encode(record), zipper.Close() // plain data, written to memory
	return ok(object{"kind": "Secret", "data": object{"release": []byte(base64.StdEncoding.EncodeToString(packed.Bytes()))}})
}
