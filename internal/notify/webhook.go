package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gatehouse/gatehouse/internal/backends/outbound"
)

// The operator chose the URL, so like an upstream's it passes no egress guard.
var client = &http.Client{Transport: outbound.NewTransport(), CheckRedirect: outbound.NoRedirects}

func signingKey(secret string) ([]byte, error) {
	if secret == "" {
		return nil, errors.New("a webhook needs a secret, with which its requests are signed")
	}
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	if !prefixed {
		return []byte(secret), nil
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil || len(key) == 0 {
		return nil, errors.New("a secret that starts with whsec_ must go on in base64")
	}
	return key, nil
}

// post signs by the symmetric scheme of https://www.standardwebhooks.com.
func (n Notifier) post(ctx context.Context, id string, body []byte) error {
	key, err := signingKey(n.Secret)
	if err != nil {
		return &Failure{Reason: err.Error(), Final: true}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.Webhook, bytes.NewReader(body))
	if err != nil {
		return &Failure{Reason: "the webhook's URL is not valid", Final: true}
	}
	timestamp, mac := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, key)
	_, _ = fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"gatehouse"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
	response, err := client.Do(request)
	if err != nil {
		return &Failure{Reason: "the webhook gave no answer: " + outbound.Reason(err).Error()}
	}
	_ = response.Body.Close()
	status := response.StatusCode
	if status/100 == 2 {
		return nil
	}
	passing := status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	return &Failure{Reason: "the webhook answered " + outbound.Status(status), Final: !passing}
}
