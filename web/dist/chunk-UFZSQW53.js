import{E as e,l as t}from"./chunk-JDH7SJB7.js";var s=t(void 0);async function a(){return s.value=await e.get("/api/status")}var o=()=>a().catch(()=>{});export{s as a,a as b,o as c};
