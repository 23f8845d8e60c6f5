//! The launcher's end of the channel.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

use anyhow::{Context, Result};
use protocol::activity::Record;
use protocol::{Address, Answer, Board, Message};
use rustix::fs::{FallocateFlags, MemfdFlags};
use rustix::rand::GetRandomFlags;

/// A sender that is stopped half-way holds up the others no longer than this.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Server {
    name: String,
    listener: UnixListener,
    board_file: File,
    pub board: Board,
    /// Whether a message has come through the board, which wakes nobody.
    pub needs_polling: bool,
    spool: File,
    /// How much of the spool has been read.
    taken: u64,
}

/// A message whose sender waits until this is dropped.
pub struct Call {
    pub pid: u32,
    pub answer: Answer,
    way_back: WayBack,
}

enum WayBack {
    Socket(UnixStream),
    Board(Board),
}

impl Server {
    pub fn new(counts_coverage: bool) -> Result<Server> {
        let mut random = [0; 16];
        rustix::rand::getrandom(&mut random, GetRandomFlags::empty())?;
        let name = format!("gpugrind-{:032x}", u128::from_ne_bytes(random));
        let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?);
        let listener = listener.context("cannot open a socket for findings")?;
        listener.set_nonblocking(true)?;
        let board_file = File::from(rustix::fs::memfd_create(&name, MemfdFlags::CLOEXEC)?);
        let board = Board::create(&board_file, counts_coverage)?;
        let spool = File::from(rustix::fs::memfd_create(&name, MemfdFlags::CLOEXEC)?);
        Ok(Server { name, listener, board_file, board, needs_polling: false, spool, taken: 0 })
    }

    pub fn address(&self) -> Address {
        let path = |file: &File| format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into();
        Address { socket: self.name.clone(), board: path(&self.board_file), spool: path(&self.spool) }
    }

    /// The activity that has been appended since the last call. Its memory is given back.
    pub fn spooled(&mut self) -> Vec<Record> {
        let length = self.spool.metadata().map_or(0, |spool| spool.len());
        let mut bytes = vec![0; length.saturating_sub(self.taken) as usize];
        if bytes.is_empty() || self.spool.read_exact_at(&mut bytes, self.taken).is_err() {
            return Vec::new();
        }
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
        self.taken += bytes.len() as u64;
        let _ =
            rustix::fs::fallocate(&self.spool, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, 0, self.taken);
        bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    /// The next message that is waiting.
    pub fn next(&mut self) -> Option<(Call, Message<'static>)> {
        let Some((pid, bytes)) = self.board.posted(super::process::is_running) else { return self.accept() };
        self.needs_polling = true;
        Some((
            Call { pid, answer: Answer::default(), way_back: WayBack::Board(self.board) },
            serde_json::from_slice(&bytes).ok()?,
        ))
    }

    /// Other users, and senders that died half-way, are passed over.
    fn accept(&self) -> Option<(Call, Message<'static>)> {
        self.listener.incoming().map_while(Result::ok).find_map(|stream| {
            let peer = rustix::net::sockopt::socket_peercred(&stream).ok()?;
            let user = rustix::process::geteuid();
            if peer.uid != user && !peer.uid.is_root() && !super::process::is_descendant(peer.pid.as_raw_pid() as u32) {
                return None;
            }
            stream.set_read_timeout(Some(PATIENCE)).ok()?;
            let mut bytes = Vec::new();
            (&stream).take(Board::LARGEST_MESSAGE as u64).read_to_end(&mut bytes).ok()?;
            Some((
                Call {
                    pid: peer.pid.as_raw_pid() as u32,
                    answer: Answer::default(),
                    way_back: WayBack::Socket(stream),
                },
                serde_json::from_slice(&bytes).ok()?,
            ))
        })
    }
}

impl AsFd for Server {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        match &mut self.way_back {
            WayBack::Socket(stream) => drop(stream.write_all(&[self.answer.byte()])),
            WayBack::Board(board) => board.answer(self.answer.byte()),
        }
    }
}
