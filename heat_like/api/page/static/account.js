// Who is looking, and at which project.

import { here, linkTo } from "./address.js";
import { html } from "./dom.js";
import { token } from "./server.js";

const OTHER = "";

export function account(session, signOut) {
  return [
    projectChooser(session),
    session.user && html("span.user", null, session.user),
    token.get() && html("button.button", { onclick: signOut }, "Sign out"),
  ];
}

function projectChooser(session) {
  const { project } = here();
  const go = (chosen) => chosen && (location.hash = linkTo({ project: chosen }));
  const option = (id) => html("option", { value: id, selected: id === project }, new Map(session.names).get(id) ?? id);
  const typed = html("input", {
    "aria-label": "Project",
    placeholder: "Project",
    onkeydown: (event) => {
      if (event.key !== "Enter") return;
      typed.blur();
      go(typed.value.trim());
    },
    onblur: () => {
      list.value = project;
      typed.replaceWith(list);
    },
  });
  const onchange = () => {
    if (list.value !== OTHER) return go(list.value);
    list.replaceWith(typed);
    typed.focus();
  };
  const known = [...new Set([...session.projects, project])];
  const list = html(
    "select",
    { onchange, "data-key": "project" },
    known.map(option),
    html("option", { value: OTHER }, "Another…"),
  );
  return html("label.project", null, html("span.faint", null, "Project"), list);
}

// The browser keeps a password by itself, and asks for it again on a reload.
export function signIn({ wantsPassword, wasRefused }, proceed) {
  if (wantsPassword) {
    const again = html("button.button.primary", { onclick: () => location.reload() }, "Sign in");
    return html("div.panel.sign-in", null, html("h1", null, "The password is no longer accepted"), again);
  }
  const field = html("input", { type: "password", autocomplete: "off", required: true, pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(field.value.trim());
    proceed();
  };
  return html(
    "form.panel.sign-in",
    { onsubmit },
    html("h1", null, "Sign in"),
    wasRefused &&
      html("p.notice.failed", { role: "alert" }, "Keystone does not accept the token. It may have expired."),
    html("label", null, "Keystone token", field),
    html("p.faint", null, "It is kept in this tab alone. To get one for a project:"),
    html("pre", null, "openstack token issue -f value -c id"),
    html("button.button.primary", null, "Sign in"),
  );
}
