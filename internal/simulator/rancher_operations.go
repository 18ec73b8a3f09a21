package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// helmOperation is one run of Helm, whose outcome is known from the start.
type helmOperation struct {
	name          string
	action        string
	app           Addon // the last chart
	created, ends time.Time
	failure       string
}

func (s *Simulator) startOperation(cl *cluster, op helmOperation) *helmOperation {
	op.name = fmt.Sprintf("helm-operation-%05d", s.nextSerial())
	cl.operations = append(cl.operations, &op)
	return &op
}

// rancherApp fills in where an app of a World lives, and plants a secret in its values.
func (s *Simulator) rancherApp(spec Addon) Addon {
	chart, _ := s.clouds[CloudRancher].release("", spec.Name, "")
	spec.Repo = cmp.Or(spec.Repo, chart.Repo, noRepo)
	spec.Namespace = cmp.Or(spec.Namespace, chart.Namespace, "default")
	spec.Release = cmp.Or(spec.Release, chart.Annotations[releaseNameKey], spec.Name)
	values, _ := plain(spec.Values).(object)
	if values == nil {
		values = object{}
	}
	if _, given := values[PlantedKey]; !given {
		values[PlantedKey] = plantedHelmValue
	}
	spec.Values = values
	return spec
}

func rancherSecretKey(token string) string { return token[strings.Index(token, ":")+1:] }

func (op *helmOperation) accepted() reply {
	return jsonReply(http.StatusCreated, object{"type": "chartActionOutput", "operationName": op.name, "operationNamespace": op.app.Namespace})
}

// recentOperations forgets, as Rancher does, those that are an hour old.
func (c *call) recentOperations() []*helmOperation {
	c.cluster.operations = slices.DeleteFunc(c.cluster.operations, func(op *helmOperation) bool { return c.now.Sub(op.created) > time.Hour })
	return inNamespace(c, c.cluster.operations, func(op *helmOperation) string { return op.app.Namespace })
}

func (s *Simulator) listOperations(c *call) reply {
	return collection(c, s.world.Rancher, "catalog.cattle.io.operation", c.recentOperations(), func(op *helmOperation) object {
		return s.operationObject(op, c.now)
	})
}

func (s *Simulator) getOperation(c *call) reply {
	for _, op := range c.recentOperations() {
		if op.name != c.PathValue("name") {
			continue
		}
		if c.query("link") == "logs" {
			return textReply(http.StatusOK, op.log(c.now))
		}
		return ok(s.operationObject(op, c.now))
	}
	return notFound("operation " + c.PathValue("name"))
}

func (op *helmOperation) log(now time.Time) string {
	command := fmt.Sprintf("helm %s --namespace=%s %s\n", op.action, op.app.Namespace, op.app.Release)
	switch {
	case now.Before(op.ends):
		return command
	case op.failure != "":
		return command + "Error: " + strings.ToUpper(op.action) + " FAILED: " + op.failure + "\n"
	}
	return command + "SUCCESS: " + command
}

// operationObject shows an operation as unscheduled for the first tenth of its time.
func (s *Simulator) operationObject(op *helmOperation, now time.Time) object {
	running := now.Before(op.ends)
	failed := !running && op.failure != "" && !s.world.Rancher.HideFailures
	status := object{
		"action": op.action, "releaseName": op.app.Release, "namespace": op.app.Namespace, "observedGeneration": 0,
		"command": []string{"helm", op.action, "--namespace=" + op.app.Namespace, op.app.Release},
		"podName": op.name, "podNamespace": "cattle-system",
	}
	state := objectState("in-progress", false, true, "")
	if !running || now.Sub(op.created) >= op.ends.Sub(op.created)/10 {
		stalled := condition("Stalled", failed)
		status["observedGeneration"], status["podCreated"] = 1, true
		status["conditions"] = []object{condition("Reconciling", running), stalled}
		switch {
		case running:
			state = objectState("reconciling", false, true, "")
		case failed:
			stalled["reason"], stalled["message"] = "Stalled", " exit code: 1"
			state = objectState("error", true, false, " exit code: 1")
		default:
			state = objectState("active", false, false, "")
		}
	}
	return object{
		"id": op.app.Namespace + "/" + op.name, "type": "catalog.cattle.io.operation", "status": status,
		"metadata": object{
			"name": op.name, "namespace": op.app.Namespace, "generation": 1, "state": state,
			"creationTimestamp": op.created.UTC().Format(time.RFC3339),
		},
	}
}
