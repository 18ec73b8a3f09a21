package connect

import (
	"context"
	"net"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"
)

// UIKey is where, in its namespace's data, the embedded server says where its Web UI is.
const UIKey = "refit.ui"

// UIAddress is the configured address of the Web UI or, for a local server, the one that it states.
// One that states none has it, by Temporal's custom, 1000 ports up. For any other server it is empty.
func (c *Conn) UIAddress(ctx context.Context, configured string) string {
	if configured = strings.TrimSpace(configured); configured != "" {
		return strings.TrimRight(configured, "/")
	}
	host, portText, _ := net.SplitHostPort(c.Address)
	port, err := strconv.Atoi(portText)
	if err != nil || host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	described, err := c.Client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.Namespace})
	// No link is better than a wrong one.
	if stated := described.GetNamespaceInfo().GetData()[UIKey]; stated != "" || err != nil || port+1000 > 65535 {
		return stated
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(port+1000))
}
