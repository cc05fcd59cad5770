//! Which of a pipeline's outputs are outlines, and which table measures their objects.

use super::plan::{Action, Content, Plan, Slot};
use crate::registry::Gives;

impl Plan {
    pub(crate) fn gives_outlines(&self, output: usize) -> bool {
        let step = &self.steps[self.outputs[output].slot.step];
        matches!(step.action, Action::Run(operation, _) if operation.gives == Gives::Outlines)
    }

    /// The output whose rows are the objects of these outlines. Of several, the one made last.
    pub(crate) fn table_for(&self, outlines: usize) -> Option<usize> {
        let labels = self.measured_in(self.outputs[outlines].slot)?;
        let tables = (0..self.outputs.len()).filter(|&at| {
            !self.gives_outlines(at) && self.measured_in(self.outputs[at].slot) == Some(labels)
        });
        tables.max_by_key(|&at| self.outputs[at].slot.step)
    }

    /// Makes an output of each computed image that a table measures. Gives the tables' places among
    /// the outputs, each with its image's.
    pub(super) fn add_measured_images(&mut self) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        for table in 0..self.outputs.len() {
            let Some(slot) = self.measured_in(self.outputs[table].slot) else { continue };
            let step = &self.steps[slot.step];
            let (Action::Run(operation, _), Content::Image) = (&step.action, step.content) else {
                continue;
            };
            let image = self.outputs.iter().position(|it| it.slot == slot);
            pairs.push((table, image.unwrap_or(self.outputs.len())));
            // No text can give a result a name with a space.
            let name = format!("{} {table}", operation.name);
            self.outputs.extend(image.is_none().then(|| self.output(Some(name), slot)));
        }
        pairs
    }

    /// The image that a table was first made from.
    fn measured_in(&self, table: Slot) -> Option<Slot> {
        let step = Some(&self.steps[table.step]).filter(|it| it.content == Content::Table)?;
        let first = *step.action.inputs().first()?;
        self.measured_in(first).or(Some(first))
    }
}
