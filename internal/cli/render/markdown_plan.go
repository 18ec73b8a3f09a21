package render

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// The budgets of a plan in Markdown, in bytes. A text within a limit in bytes is also within it in characters.
const (
	// commentBudget leaves some of a comment's 65,536 characters to whoever posts it.
	commentBudget = 64_000
	// sectionBudget keeps one long part from crowding out the others.
	sectionBudget = 12_000
	longestLine   = 1_000
	// linesUnfolded is the most lines that a part may have before it is folded.
	linesUnfolded = 24
)

// PlanMarkdown is a plan for a pull request. Its parts are the text plan's own lines in code blocks,
// so it says all that the text says, and no name becomes a link, a mention or markup.
func PlanMarkdown(planned preview.Plan) console.Page {
	return func(int) string {
		var c comment
		c.add("### Refit plan: " + text.Markdown(planned.Name))
		c.add("**" + text.Markdown(strings.Join(linesOf(func(p *page) { p.planSummary(planned) }), " ")) + "**")

		groups := troubleFirst(planned.Groups)
		all := linesOf(func(p *page) {
			for _, group := range groups[:min(len(groups), linesUnfolded)] {
				p.gap()
				p.group(group)
			}
		})
		brief := len(all) <= linesUnfolded
		if brief {
			c.add(codeBlock(all, 2*sectionBudget))
		} else {
			c.add(codeBlock(digest(groups), sectionBudget))
		}
		// These two go apart from the rest, where many rules could crowd them out.
		c.addSection("Accounts that could not be read, and warnings", func(p *page) {
			p.outages(planned.Outages)
			p.warnings(planned.Warnings)
		})
		rest := planned
		rest.Outages, rest.Warnings = nil, nil
		c.addSection("Waves, windows, freezes and bans", func(p *page) { p.planContext(rest) })
		if brief || c.addGroups(groups) {
			c.addClusters(groups)
		}
		return strings.Join(c.parts, "\n\n") + "\n"
	}
}

// comment is a Markdown text's blocks.
type comment struct {
	parts []string
	size  int
}

func (c *comment) add(part string) {
	if part != "" {
		c.parts, c.size = append(c.parts, part), c.size+len(part)+len("\n\n")
	}
}

// addSection folds a part only if it is long.
func (c *comment) addSection(title string, fill func(*page)) {
	lines := linesOf(fill)
	part := codeBlock(lines, sectionBudget)
	if len(lines) > linesUnfolded {
		part = fold(title, part)
	}
	c.add(part)
}

// room keeps some back, for a fold's own markup and for saying what did not fit.
func (c *comment) room() int { return commentBudget - c.size - 500 }

// addGroups folds each group, and reports whether all did fit.
func (c *comment) addGroups(groups []preview.Group) bool {
	for i, group := range groups {
		title := fmt.Sprintf("%s: <code>%s</code>", standing(group), html.EscapeString(text.Clip(text.Line(clusterNames(namesOf(group))), 150)))
		share := max(sectionBudget, c.room()/(len(groups)-i+1))
		part := fold(title, codeBlock(linesOf(func(p *page) { p.group(group) }), share))
		if len(part) > c.room() {
			clusters := 0
			for _, rest := range groups[i:] {
				clusters += len(rest.Members)
			}
			c.add(fmt.Sprintf("**Not shown, for lack of room: %s with %s.** `starter plan` shows them all as text or JSON.",
				text.Count(len(groups)-i, "more group"), text.Count(clusters, "cluster")))
			return false
		}
		c.add(part)
	}
	return true
}

// addClusters names, in the room that is left, the clusters that their groups only count. Those that are as asked need no review.
func (c *comment) addClusters(groups []preview.Group) {
	const perLine = 8
	var lines []string
	for _, group := range groups {
		if len(group.Members) > namesShown && standing(group) != asAsked {
			lines = append(lines, fmt.Sprintf("%s (%s), %s:", standing(group), group.Members[0].Cluster.Provider, text.Count(len(group.Members), "cluster")))
			for names := range slices.Chunk(namesOf(group), perLine) {
				lines = append(lines, "  "+text.Line(strings.Join(names, ", ")))
			}
		}
	}
	if len(lines) > 0 && c.room() > longestLine {
		c.add(fold("The clusters of the larger groups", codeBlock(lines, c.room())))
	}
}

// troubleFirst is the order in which a reviewer needs the groups, since the last may not fit.
func troubleFirst(groups []preview.Group) []preview.Group {
	return slices.SortedStableFunc(slices.Values(groups), func(a, b preview.Group) int {
		return cmp.Compare(slices.Index(standings, standing(a)), slices.Index(standings, standing(b)))
	})
}

// How a group stands, as its fold's title says it.
const (
	withRefusals = "Refused"
	toChange     = "To change"
	notRead      = "Unreadable"
	asAsked      = "Already as asked"
)

var standings = []string{withRefusals, toChange, notRead, asAsked}

func standing(group preview.Group) string {
	switch {
	case len(group.Plan.Refusals) > 0:
		return withRefusals
	case group.Plan.HasChanges():
		return toChange
	case group.Unreadable != "":
		return notRead
	}
	return asAsked
}

func namesOf(group preview.Group) []string {
	return each(group.Members, func(m preview.Member) string { return m.Cluster.Name })
}

// digest counts the clusters for each distinct refusal, change and warning, and keeps the commonest of each kind.
func digest(groups []preview.Group) (lines []string) {
	const mostOfAKind = 8
	refusals, changes, warnings := map[string]int{}, map[string]int{}, map[string]int{}
	for _, group := range groups {
		n := len(group.Members)
		for _, refusal := range group.Plan.Refusals {
			refusals[fmt.Sprintf("! %s: refused: %s", refusal.Subject, refusal.Text)] += n
		}
		warn := func(subject string, texts []string, back *model.Prospect) {
			if back != nil && !back.Possible {
				warnings["no way back: "+subject+": "+back.Text] += n
			}
			for _, warning := range texts {
				warnings["warning: "+subject+": "+warning] += n
			}
		}
		for _, change := range group.Plan.Addons {
			sign, _ := routeSign(change.Route)
			changes[fmt.Sprintf("%s %s: %s", sign, change.Wish.Name, change.Summary())] += n
			warn(change.Wish.Name, change.Warnings, change.WayBack)
		}
		for _, change := range group.Plan.Pools {
			changes["~ "+change.Subject()+": "+change.Summary()] += n
			warn(change.Subject(), change.Warnings, change.WayBack)
		}
	}
	for _, clusters := range []map[string]int{refusals, changes, warnings} {
		commonest := slices.SortedFunc(maps.Keys(clusters), func(a, b string) int { return cmp.Or(clusters[b]-clusters[a], strings.Compare(a, b)) })
		for _, line := range commonest[:min(len(commonest), mostOfAKind)] {
			lines = append(lines, fmt.Sprintf("%5d × %s", clusters[line], text.Clip(text.Line(line), 200)))
		}
		if more := len(commonest) - mostOfAKind; more > 0 {
			lines = append(lines, fmt.Sprintf("        and %d more", more))
		}
	}
	return lines
}

// linesOf is a page's lines, with no colours and no blank line at the end.
func linesOf(fill func(*page)) []string {
	content := strings.TrimRight(ansi.Strip(paged(fill)(0)), "\n")
	if content == "" {
		return nil
	}
	return strings.Split(content, "\n")
}

// codeBlock fences as many lines as fit the budget, with a fence that none of them can close.
func codeBlock(lines []string, budget int) string {
	if len(lines) == 0 {
		return ""
	}
	var body strings.Builder
	fence := "```"
	for i, line := range lines {
		line, needed := text.Clip(line, longestLine), fence
		for strings.Contains(line, needed) {
			needed += "`"
		}
		if body.Len()+len(line)+2*len(needed) > budget {
			fmt.Fprintf(&body, "… and %s, which did not fit\n", text.Count(len(lines)-i, "more line"))
			break
		}
		fence = needed
		body.WriteString(line + "\n")
	}
	return fence + "text\n" + body.String() + fence
}

// fold takes its title as HTML.
func fold(title, body string) string {
	return "<details><summary>" + title + "</summary>\n\n" + body + "\n\n</details>"
}
