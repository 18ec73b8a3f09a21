package activities

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// slackText keeps a cloud's words from becoming links or mentions.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// The URL is a secret, so it is sent to no other host and appears in no error.
var webhookClient = &http.Client{
	Timeout:       model.IOTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// PostMessage sends a Slack-compatible message to the webhook.
func (a *Activities) PostMessage(ctx context.Context, message string) error {
	return a.PostEvent(ctx, model.Message{Text: message})
}

// PostEvent is PostMessage with fields beside the text.
func (a *Activities) PostEvent(ctx context.Context, message model.Message) error {
	lines := []string{text.Line(message.Text)}
	for _, detail := range message.Details {
		lines = append(lines, text.Line(detail))
	}
	message.Text, message.Details = slackText.Replace(strings.Join(lines, "\n")), nil
	body, err := json.Marshal(struct {
		model.MessageFields
		Markdown bool `json:"mrkdwn"`
	}{MessageFields: model.MessageFields(message)})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.WebhookURL, bytes.NewReader(body))
	if err != nil {
		return errors.New("REFIT_WEBHOOK_URL is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := webhookClient.Do(request)
	if err != nil {
		return errors.New("the webhook could not be reached; check REFIT_WEBHOOK_URL on the workers")
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %d", reply.StatusCode)
	}
	return nil
}
