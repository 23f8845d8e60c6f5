const search = document.querySelector("input[type=search]");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  let all = 0;
  for (const box of document.querySelectorAll("input[type=checkbox]")) {
    const section = document.getElementById(box.value);
    const kind = section.querySelector("h2").textContent;
    const findings = [...section.querySelectorAll(".finding")];
    for (const finding of findings) {
      const text = `${kind} ${finding.textContent}`.toLowerCase();
      finding.hidden = !box.checked || !words.every((word) => text.includes(word));
    }
    const visible = findings.filter((finding) => !finding.hidden).length;
    section.hidden = visible === 0;
    shown += visible;
    all += findings.length;
  }
  document.querySelector("output").textContent = `${shown} of ${all} shown`;
}

// `report.html#text` links to a filtered view.
search.value = decodeURIComponent(location.hash.slice(1));
document.querySelector("nav").addEventListener("input", filter);
filter();
