/// A queue of small integers from which any member can leave in constant time.
///
/// It is a ring of `[previous, next]` links. Place 0 is the head, and member `m` has place
/// `m + 1`. A place outside the ring links to itself.
#[derive(Clone, Default)]
pub(super) struct Queue {
    places: Vec<[u32; 2]>,
}

impl Queue {
    pub fn front(&self) -> Option<u32> {
        self.places.first()?[1].checked_sub(1)
    }

    pub fn remove(&mut self, member: u32) {
        let place = member + 1;
        let [previous, next] = std::mem::replace(&mut self.places[place as usize], [place, place]);
        self.places[previous as usize][1] = next;
        self.places[next as usize][0] = previous;
    }

    /// Adds the member, or moves it if it is there already.
    pub fn send_to_back(&mut self, member: u32) {
        let place = member + 1;
        self.places.extend((self.places.len() as u32..=place).map(|new| [new, new]));
        self.remove(member);
        let last = std::mem::replace(&mut self.places[0][0], place);
        self.places[last as usize][1] = place;
        self.places[place as usize] = [last, 0];
    }
}
