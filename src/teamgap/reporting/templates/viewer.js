// Every key stands for a link, so the pages work without this file too.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const links = [...document.querySelectorAll("a[data-keys]")];
  const link = links.find((each) => each.dataset.keys.split(" ").includes(event.key));
  if (link) {
    event.preventDefault();
    location.replace(link.href);
  }
});
document.querySelector(".entry.current")?.scrollIntoView({ block: "nearest" });
