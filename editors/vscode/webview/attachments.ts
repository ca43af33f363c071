import type { Attachment, ImageParams } from "../src/protocol";
import { button, element, icon, withAttributes } from "./dom";

/** The pasted images and the texts that will go with the next message. A click takes one away. */
export class Attachments {
  readonly root = element("div", "attachments");
  private readonly waiting = new Map<HTMLElement, ImageParams | Attachment>();

  constructor(input: HTMLElement) {
    input.addEventListener("paste", (event) => {
      const images = [...(event.clipboardData?.files ?? [])].filter((file) => file.type.startsWith("image/"));
      for (const image of images) this.addImage(image);
    });
  }

  addText(attachment: Attachment): void {
    this.add("terminal", attachment.name, attachment);
  }

  take(): { images: ImageParams[]; attachments: Attachment[] } {
    const all = [...this.waiting.values()];
    this.waiting.clear();
    this.root.replaceChildren();
    return { images: all.filter((each) => "data" in each), attachments: all.filter((each) => "text" in each) };
  }

  private addImage(file: File): void {
    const reader = new FileReader();
    reader.addEventListener("load", () => {
      const address = reader.result as string;
      this.add("file-media", file.name, { mediaType: file.type, data: address.slice(address.indexOf(",") + 1) });
    });
    reader.readAsDataURL(file);
  }

  private add(iconName: string, name: string, content: ImageParams | Attachment): void {
    const remove = () => {
      this.waiting.delete(chip);
      chip.remove();
    };
    const chip = button("chip attachment", remove, icon(iconName), element("span", "", name), icon("close"));
    this.waiting.set(chip, content);
    this.root.append(withAttributes(chip, { "aria-label": `Remove ${name}` }));
  }
}
